package inprocess

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	eventsv1client "k8s.io/client-go/kubernetes/typed/events/v1"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/tools/record"
	ctrl "sigs.k8s.io/controller-runtime"
)

// recording is a manager whose recorders are client-go's, on broadcasters of ours. The
// manager stops its own in an order that leaves a goroutine spinning until the runtime
// preempts it, which takes longer than most runs.
//
// R is what GetEventRecorder returns, which depends on the version of controller-runtime.
type recording[R events.EventRecorder] struct {
	*manager
	core  func() record.EventBroadcaster
	newer func() events.EventBroadcaster
}

// withRecorders wraps a manager. Its last argument is there to give R.
func withRecorders[R events.EventRecorder](m *manager, _ func(string) R) ctrl.Manager {
	life := m.process.Life()
	// The manager has made the same clients, so these cannot fail.
	return any(recording[R]{
		manager: m,
		core: sync.OnceValue(func() record.EventBroadcaster {
			client, _ := corev1client.NewForConfigAndClient(m.GetConfig(), m.GetHTTPClient())
			broadcaster := record.NewBroadcaster(record.WithContext(life))
			broadcaster.StartRecordingToSink(&corev1client.EventSinkImpl{Interface: client.Events("")})
			return broadcaster
		}),
		newer: sync.OnceValue(func() events.EventBroadcaster {
			client, _ := eventsv1client.NewForConfigAndClient(m.GetConfig(), m.GetHTTPClient())
			broadcaster := events.NewBroadcaster(&events.EventSinkImpl{Interface: client})
			_ = broadcaster.StartRecordingToSinkWithContext(life) // It fails only once it has stopped.
			context.AfterFunc(life, broadcaster.Shutdown)
			return broadcaster
		}),
	}).(ctrl.Manager)
}

func (m recording[R]) GetEventRecorder(name string) R {
	return any(recorder{m.process, sync.OnceValue(func() events.EventRecorder { return m.newer().NewRecorder(m.GetScheme(), name) })}).(R)
}

func (m recording[R]) GetEventRecorderFor(name string) record.EventRecorder {
	return coreRecorder{m.process, sync.OnceValue(func() record.EventRecorder {
		return m.core().NewRecorder(m.GetScheme(), corev1.EventSource{Component: name})
	})}
}

// record makes an event, and lets a nanosecond pass. Events are named after the time,
// and would collide on a clock that stands still. The newer recorder also hands each to
// a goroutine, and those would race.
func (p *life) record(event func()) {
	if p.Dead() {
		return
	}
	if event(); !p.Serial { // There the caller may hold a lock, so it must not wait.
		time.Sleep(time.Nanosecond)
	}
}

type recorder struct {
	process *life
	inner   func() events.EventRecorder
}

func (r recorder) Eventf(regarding, related runtime.Object, eventType, reason, action, note string, args ...any) {
	r.process.record(func() { r.inner().Eventf(regarding, related, eventType, reason, action, note, args...) })
}

// AnnotatedEventf can be reached only in the versions whose recorders have it.
func (r recorder) AnnotatedEventf(regarding, related runtime.Object, annotations map[string]string, eventType, reason, action, note string, args ...any) {
	r.process.record(func() {
		r.inner().(interface {
			AnnotatedEventf(runtime.Object, runtime.Object, map[string]string, string, string, string, string, ...any)
		}).AnnotatedEventf(regarding, related, annotations, eventType, reason, action, note, args...)
	})
}

type coreRecorder struct {
	process *life
	inner   func() record.EventRecorder
}

func (r coreRecorder) Event(object runtime.Object, eventType, reason, message string) {
	r.process.record(func() { r.inner().Event(object, eventType, reason, message) })
}

func (r coreRecorder) Eventf(object runtime.Object, eventType, reason, format string, args ...any) {
	r.Event(object, eventType, reason, fmt.Sprintf(format, args...))
}

func (r coreRecorder) AnnotatedEventf(object runtime.Object, annotations map[string]string, eventType, reason, format string, args ...any) {
	r.process.record(func() { r.inner().AnnotatedEventf(object, annotations, eventType, reason, format, args...) })
}
