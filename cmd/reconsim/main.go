// Command reconsim runs Kubernetes operators through seeded interleavings and faults.
package main

import (
	"os"

	"github.com/reconsim/reconsim/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr))
}
