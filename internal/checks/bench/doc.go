// Package bench holds the benchmarks behind the figures in the manual. It has no
// code of its own.
package bench
