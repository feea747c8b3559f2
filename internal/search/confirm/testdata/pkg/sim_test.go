// Package pkg stands for a user's test package, which --pkg builds and drives.
package pkg

import (
	"testing"

	"github.com/reconsim/reconsim/internal/cli/reference"
)

func TestSim(t *testing.T) { reference.Harness().Run(t, "finalizer-rename/bug") }
