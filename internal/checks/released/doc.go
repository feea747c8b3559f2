// Package released holds the tests that what a release promised still holds: its
// flags, exit statuses, JSON fields and variables, and the files and tests that it
// wrote. `make compat` does the same for the Go API.
//
// testdata has a folder for each release, named after its commit. Those files are
// records, and are never edited or written again.
package released
