// Package builtin is the one list of the built-in properties. Scenario files take their
// names from it and the runner their traits; each has its check in a file of the package
// properties.
package builtin

import "slices"

// List has every property that judges every run.
var List = []Traits{
	{Name: "stays-up", Depth: Outage},
	{Name: "no-lost-finalizer", Safety: true},
	{Name: "no-resurrection", Safety: true},
	{Name: "no-duplicates", Compares: true},
	{Name: "terminates", OfTeardown: true},
	{Name: "settles"},
	{Name: "no-missed-wakeup", Needs: RestAfterTheSteps, Probes: true},
	{Name: "no-leaks", Needs: RestAtTheEnd, OfTeardown: true, Safety: true},
	{Name: "same-outcome", Depth: Result, Needs: RestAfterTheSteps, Compares: true},
	{Name: "same-as-fresh", Warns: true, Depth: Result, Needs: RestAfterTheSteps},
	{Name: "honest-status", Warns: true},
	{Name: "no-lost-update", Warns: true, Safety: true},
	{Name: "backs-off", Warns: true, Needs: RestAfterTheSteps},
	{Name: "repairs-drift", Warns: true, Depth: Result, Needs: RestAfterTheSteps},
	{Name: "spares-others", Warns: true, Safety: true},
	{Name: "assert", Depth: Claim},
}

// Traits is what running needs to know of a property.
type Traits struct {
	Name  string
	Depth Depth
	// Warns is true if all that it finds are warnings.
	Warns bool
	// Needs is the rest that a run must have been given before a violation counts.
	Needs Rest
	// OfTeardown is true if a violation says nothing against the run before teardown.
	OfTeardown bool
	// Compares is true if it holds a run against the reference run.
	Compares bool
	// Probes is true if it looks only at what the last step has left.
	Probes bool
	// Safety is true if a violation is the operator's doing even where it could not reach
	// its backend.
	Safety bool
}

// Depth says how far a violation is from the root cause. It orders violations before
// their time does.
type Depth int

// The depths.
const (
	Outage Depth = iota - 1 // An operator that is down explains anything else.
	Cause                   // Most violations.
	Result                  // A wrong result follows from whatever else went wrong.
	Claim                   // And an assertion fails because of the result.
)

// Rest says from where on a run must have been waited for well past looking quiet.
type Rest int

// The rests, from the least.
const (
	NoRest Rest = iota
	RestAtTheEnd
	RestAfterTheSteps
)

// Lookup returns the traits of a property, and whether it is built in.
func Lookup(name string) (Traits, bool) {
	if at := slices.IndexFunc(List, func(t Traits) bool { return t.Name == name }); at >= 0 {
		return List[at], true
	}
	return Traits{Name: name, Needs: RestAfterTheSteps}, false
}
