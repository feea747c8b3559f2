// Package seeded has the property-based tests that import it draw the same cases each time.
// The flag -rapid.seed picks others, and with 0 rapid picks.
package seeded

import (
	"flag"

	_ "pgregory.net/rapid" // It declares the flag.
)

func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}
