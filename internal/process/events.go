package process

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/tools/record"
	ctrl "sigs.k8s.io/controller-runtime"
)

// Events are named after the time, and would collide on a clock that stands still.
// The newer recorder also hands each to a goroutine, and those would race. So the
// recorders here let a nanosecond pass after each event.

// recording is a manager whose GetEventRecorder returns an R, a type that depends on
// the version of controller-runtime.
type recording[R events.EventRecorder] struct {
	*manager
	recorder func(name string) R
}

// withTickingRecorders wraps a manager, whose own GetEventRecorder is recorder.
func withTickingRecorders[R events.EventRecorder](m *manager, recorder func(string) R) ctrl.Manager {
	if m.process.cfg.Serial {
		return m // The caller may hold a lock, so it must not wait.
	}
	return any(recording[R]{m, recorder}).(ctrl.Manager)
}

func (m recording[R]) GetEventRecorder(name string) R {
	inner := m.recorder(name)
	if ticking, ok := any(tickingRecorder{inner}).(R); ok {
		return ticking
	}
	return inner
}

func (m recording[R]) GetEventRecorderFor(name string) record.EventRecorder {
	return tickingCoreRecorder{m.Manager.GetEventRecorderFor(name)} //nolint:staticcheck // Operators still call it.
}

type tickingRecorder struct{ inner events.EventRecorder }

func (r tickingRecorder) Eventf(regarding, related runtime.Object, eventType, reason, action, note string, args ...any) {
	r.inner.Eventf(regarding, related, eventType, reason, action, note, args...)
	time.Sleep(time.Nanosecond)
}

// AnnotatedEventf can be reached only in the versions whose recorders have it.
func (r tickingRecorder) AnnotatedEventf(regarding, related runtime.Object, annotations map[string]string, eventType, reason, action, note string, args ...any) {
	r.inner.(interface {
		AnnotatedEventf(runtime.Object, runtime.Object, map[string]string, string, string, string, string, ...any)
	}).AnnotatedEventf(regarding, related, annotations, eventType, reason, action, note, args...)
	time.Sleep(time.Nanosecond)
}

type tickingCoreRecorder struct{ inner record.EventRecorder }

func (r tickingCoreRecorder) Event(object runtime.Object, eventType, reason, message string) {
	r.inner.Event(object, eventType, reason, message)
	time.Sleep(time.Nanosecond)
}

func (r tickingCoreRecorder) Eventf(object runtime.Object, eventType, reason, format string, args ...any) {
	r.Event(object, eventType, reason, fmt.Sprintf(format, args...))
}

func (r tickingCoreRecorder) AnnotatedEventf(object runtime.Object, annotations map[string]string, eventType, reason, format string, args ...any) {
	r.inner.AnnotatedEventf(object, annotations, eventType, reason, format, args...)
	time.Sleep(time.Nanosecond)
}
