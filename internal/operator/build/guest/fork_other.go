//go:build unix && !linux

package guest

// awaitLife waits for the one life that this process has.
func awaitLife() { order() }
