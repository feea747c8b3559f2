package controlplane

import (
	"context"
	"sync"
	"time"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/util/workqueue"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
)

// patience is how long a move, stuck in a webhook, holds up the ones behind it.
const patience = 100 * time.Millisecond

// Start attaches a control plane to s and runs its moves on the clock, in the
// order in which they fall due, until stop is called. delay is Options.Delay.
func Start(s *apiserver.Server, delay func() time.Duration) (plane *Plane, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	queue := workqueue.NewTypedDelayingQueue[*Move]()
	plane = New(s, Options{Delay: delay, Schedule: func(m Move) { queue.AddAfter(&m, m.Delay) }})
	utilruntime.Must(plane.Furnish(ctx, true)) // The server is new, and the manifests are ours.

	var running sync.WaitGroup
	running.Go(func() {
		for {
			move, closed := queue.Get()
			if closed || ctx.Err() != nil {
				return
			}
			done := make(chan struct{})
			running.Go(func() {
				defer close(done)
				_ = move.Do(ctx) // the plane retries what fails
			})
			select {
			case <-done:
			case <-time.After(patience):
			}
			queue.Done(move)
		}
	})
	return plane, func() {
		cancel()
		queue.ShutDown()
		running.Wait()
	}
}
