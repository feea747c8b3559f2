// Package reconcilers holds the reference operators, one package for each bug
// in the catalogue. They are ordinary controller-runtime operators and know
// nothing of the simulator. Each takes a Variant, and its variants differ by the
// fault alone.
package reconcilers

// Variant selects how a reference operator behaves. Packages add their own for
// fixes that do not work.
type Variant string

// The variants that most operators have.
const (
	Bug   Variant = "bug"
	Fixed Variant = "fixed"
)
