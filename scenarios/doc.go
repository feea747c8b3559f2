// Package scenarios reads scenario files, and reads and writes replay files.
//
// A scenario says what to install, what a user does and which faults may
// strike. [Load] finds scenarios by file, folder, glob or catalogue name, and
// reads every manifest that they refer to. It is strict: whatever it does not
// understand is an [Error] with a file and a line.
//
// A [Replay] is one failing run of a scenario: its steps, and the few
// departures from the plain order that make it fail.
//
// docs/scenarios.md is the reference for both formats, and [Schema] describes
// them to editors.
package scenarios
