package sim

import (
	"context"

	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/scenarios"
)

// Replay plays a saved failure, as [scenarios.LoadReplay] reads it, in this
// process. The verdict is [Fail] if a property breaks again. [Harness.Run] demands
// that saved failures stay fixed; this is for a test that one is still there, such
// as a bug in a dependency.
func (h Harness) Replay(file *scenarios.Replay) (*Result, error) {
	subject, err := h.subject()
	if err != nil {
		return nil, err
	}
	pool, err := search.InProcess(subject)
	if err != nil {
		return nil, err
	}
	defer pool.Close()
	return newResult(subject, pool.Replay(context.Background(), file).Result), nil
}
