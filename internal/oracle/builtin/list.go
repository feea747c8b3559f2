// Package builtin is the one list of the built-in properties. Scenario files take their
// names from it and the runner their traits; each has its check in a file of the package
// properties.
package builtin

import "slices"

// List has every property that judges every run.
var List = []Traits{
	{Name: "stays-up", Depth: Outage, Fix: "return an error in place of a panic or an exit, and check what a failed call or a restart leaves empty."},
	{Name: "no-lost-finalizer", Safety: true, Fix: "change finalizers with an update, or with a patch that has an optimistic lock."},
	{Name: "no-resurrection", Safety: true, Fix: "write to the reconciled object with an update or a patch, never with a create-or-update."},
	{Name: "no-duplicates", Compares: true, Fix: "give what you create a name or a key that follows from its owner, so that a second try finds the first."},
	{Name: "terminates", OfTeardown: true, Fix: "handle deletion first, and let cleanup succeed when what it needs or removes is already gone."},
	{Name: "settles", Fix: "write only what differs, and keep times and map order out of what you compare."},
	{Name: "no-missed-wakeup", Needs: RestAfterTheSteps, Probes: true, Fix: "watch all that you read, and return each error, so that the key is tried again."},
	{Name: "no-leaks", Needs: RestAtTheEnd, OfTeardown: true, Safety: true, Fix: "add the finalizer and note the name before you create, and remove it only once cleanup has succeeded."},
	{Name: "same-outcome", Depth: Result, Needs: RestAfterTheSteps, Compares: true, Fix: "judge each write by the object that it changes, not by a note that an earlier step was done."},
	{Name: "same-as-fresh", Warns: true, Depth: Result, Needs: RestAfterTheSteps, Fix: "work out all that should exist from the spec, and also remove what no longer should."},
	{Name: "honest-status", Warns: true, Fix: "report Ready only once the workload's observedGeneration and updated replicas have caught up."},
	{Name: "no-lost-update", Warns: true, Safety: true, Fix: "send the resourceVersion that you read, or patch only the fields that you own."},
	{Name: "backs-off", Warns: true, Needs: RestAfterTheSteps, Fix: "return the error in place of a fixed RequeueAfter, and do not repeat a request that can never pass."},
	{Name: "repairs-drift", Warns: true, Depth: Result, Needs: RestAfterTheSteps, Fix: "watch your children, poll your remote, and compare with what is there, not with what you last sent."},
	{Name: "spares-others", Warns: true, Safety: true, Fix: "check an owner reference or a label with the owner's UID before you change or delete an object."},
	{Name: "assert", Depth: Claim},
}

// Traits is what running needs to know of a property.
type Traits struct {
	Name  string
	Depth Depth
	// Fix says what mends most bugs of this kind.
	Fix string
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
