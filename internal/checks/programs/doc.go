// Package programs tests operators that run from their own main package, from the
// command line inwards. Each operator in testdata is copied into a module of its own.
package programs
