package inprocess

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/reconsim/reconsim/internal/operator/callsite"
	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/sim/trace"
)

// Logger returns a logger that writes to the step of the calling goroutine's
// task. It formats nothing unless the run is recorded in detail.
var Logger = sync.OnceValue(func() logr.Logger {
	logger := logr.New(sink{})
	ctrl.SetLogger(logger)
	klog.SetLogger(logger)
	// controller-runtime recovers from a panic in a webhook, and tells these.
	utilruntime.PanicHandlers = append(utilruntime.PanicHandlers, func(_ context.Context, value any) {
		if task := process.Current(); task != nil {
			task.Panicked(fmt.Sprint(value), callsite.Capture())
		}
	})
	return logger
})

// maxVerbosity keeps the debug level and drops the libraries' chatter above it.
const maxVerbosity = 1

type sink struct {
	parent *sink
	values []any
}

func (sink) Init(logr.RuntimeInfo)          {}
func (s sink) WithName(string) logr.LogSink { return s }

func (s sink) WithValues(values ...any) logr.LogSink { return sink{parent: &s, values: values} }

func (sink) Enabled(level int) bool {
	if level > maxVerbosity {
		return false
	}
	task := process.Current()
	return task != nil && task.Process.Recorder.Detail
}

func (s sink) Info(_ int, message string, values ...any) {
	if task := process.Current(); task != nil && task.Step != nil {
		_, line := formatter.FormatInfo(0, message, s.all(values))
		task.Process.Recorder.Log(task.Step, line)
	}
}

func (s sink) Error(err error, message string, values ...any) {
	task := process.Current()
	if task == nil || task.Process.Told() {
		return
	}
	recorder := task.Process.Recorder
	if message == "Reconciler error" {
		// Only a controller with a request type of its own still has its task here.
		if task.Step != nil && err != nil {
			recorder.Update(func(*trace.Trace) { task.Step.Error = err.Error() })
		}
		return
	}
	if recorder.Detail {
		_, line := formatter.FormatError(err, message, s.all(values))
		recorder.Log(task.Step, line)
	}
}

var formatter = funcr.NewFormatter(funcr.Options{LogInfoLevel: new(string)})

// implied lists the keys that controller-runtime adds to every line and that the
// step already tells.
var implied = []any{
	"controller", "controllerGroup", "controllerKind", "namespace", "name", "object", "reconcileID",
	"webhookGroup", "webhookKind", "resource", "user", "requestID",
}

func (s sink) all(values []any) []any {
	var inherited []any
	for at := &s; at != nil; at = at.parent {
		for i := 0; i+1 < len(at.values); i += 2 {
			key, isText := at.values[i].(string)
			if _, isRef := at.values[i+1].(klog.ObjectRef); isText && !isRef && !slices.Contains(implied, any(key)) {
				inherited = append(inherited, key, at.values[i+1])
			}
		}
	}
	return slices.Concat(values, inherited)
}
