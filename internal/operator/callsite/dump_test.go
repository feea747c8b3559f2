package callsite

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestParseReadsEachVersionsHeader(t *testing.T) {
	const state, stack = "chan receive (durable), synctest bubble 1", ":\nexample.com/shop.(*T).Run(0x1)\n\t/src/shop.go:6 +0x19\n"
	for _, header := range []string{
		"goroutine 25 [" + state + "]",
		"goroutine 25 gp=0x3c0 m=0 mp=0x220 [" + state + "]",
		"goroutine 25 [" + state + `] {actor: "a/b [x]: y", k: v}`,
	} {
		NewWithT(t).Expect(Parse(header+stack)).To(Equal([]Goroutine{
			{State: state, Frames: []Frame{{Function: "example.com/shop.(*T).Run", File: "/src/shop.go", Line: 6}}},
		}), header)
	}
}
