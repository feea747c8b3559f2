// Package manual holds the tests that follow the manual as a new user would, on a
// project that kubebuilder makes. They take reconsim from the last commit, by a git
// URL, and need the tag `manual`; `make manual` runs them. It has no code of its own.
package manual
