// Package soak holds the tests that hold the whole catalogue to the claims in the
// manual. They are short by default; `make soak` runs them at full size. It has no
// code of its own.
package soak
