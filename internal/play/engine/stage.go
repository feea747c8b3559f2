package engine

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/internal/oracle/quiet"
	"github.com/reconsim/reconsim/internal/play/bubble"
	"github.com/reconsim/reconsim/internal/play/lack"
	"github.com/reconsim/reconsim/internal/play/record"
	"github.com/reconsim/reconsim/internal/play/scheduler"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// stage is what all the parts of a run share. Its fields are set before the first step.
type stage struct {
	subject  *Subject
	scenario *scenarios.Scenario
	plan     Plan

	// ctx ends with the run.
	ctx       context.Context
	end       context.CancelFunc
	bubble    *bubble.Bubble
	scheduler *scheduler.Scheduler
	recorder  *record.Recorder
	server    Cluster
	quiet     *quiet.Monitor
	chance    chance
	lacks     lack.Log
	noVerdict atomic.Pointer[string]
}

// giveUp ends the run without a verdict. The first reason stands.
func (s *stage) giveUp(why string) {
	s.noVerdict.CompareAndSwap(nil, &why)
	s.end()
}

// lack notes what a task asked for in vain.
func (s *stage) lack(task *process.Task, what lack.Lack) {
	if task != nil {
		what.AtWork = task.Step != nil
		s.lacks.Add(what)
	}
}

func (s *stage) installing(step *trace.Step) context.Context {
	return withOrigin(s.ctx, origin{step: step, keep: true})
}

func (s *stage) addFailure(failure trace.Failure) {
	s.recorder.Update(func(t *trace.Trace) {
		failure.Step = t.Last()
		t.Failures = append(t.Failures, failure)
	})
}

// life returns the context that ends when a gate's process does.
func (s *stage) life(p *process.Process) context.Context {
	if p == nil {
		return s.ctx
	}
	return p.Life()
}

// interrupted returns why a caller can go no further, or nil.
func (s *stage) interrupted(ctx context.Context, p *process.Process) error {
	switch {
	case p != nil && p.Dead():
		return p.Refuse()
	case ctx.Err() != nil:
		return ctx.Err()
	default:
		return s.ctx.Err()
	}
}

// sleep waits on behalf of a caller. The odd nanoseconds keep it from ending at
// the same instant as the caller's own timeout.
func (s *stage) sleep(ctx context.Context, p *process.Process, d time.Duration) error {
	timer := time.NewTimer(d + 7*time.Nanosecond)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-ctx.Done():
		outlastDeadline(ctx)
	case <-s.life(p).Done():
	}
	return s.interrupted(ctx, p)
}
