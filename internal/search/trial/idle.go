package trial

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconsim/reconsim/sim/trace"
)

// A timer between these is too far off for a wait for quiet, and near enough for a timer step.
const (
	nearTimer = time.Hour
	farTimer  = 8 * 24 * time.Hour
)

// hasFarTimer reports whether a reconcile asked to run again at a time that it had worked out. A
// round delay is a periodic resync, which has no work of its own.
func hasFarTimer(t *trace.Trace) bool {
	return slices.ContainsFunc(t.Steps, func(s *trace.Step) bool {
		return s.Kind == trace.Reconcile && s.Error == "" && s.Requeue > nearTimer && s.Requeue < farTimer && s.Requeue%time.Minute != 0
	})
}

// listedInVain returns the kinds that a reconcile listed in its own namespace, whatever their
// labels, and of which the run never had an object there.
func listedInVain(t *trace.Trace) (kinds []schema.GroupVersionKind) {
	for _, s := range t.Steps {
		reconcile := t.ReconcileOf(s)
		if s.Kind != trace.Request || s.Call.Verb != "list" || s.Error != "" || reconcile == nil || s.Object.Namespace == "" || s.Object.Namespace != reconcile.Object.Namespace {
			continue
		}
		target, err := url.Parse(s.Call.URL)
		kind := schema.GroupVersionKind{Group: s.Object.Group, Version: strings.Split(s.Call.Resource, "/")[1], Kind: s.Object.Kind}
		if err == nil && target.Query().Get("labelSelector") == "" && !slices.Contains(kinds, kind) && !slices.ContainsFunc(t.Changes, func(c trace.Change) bool {
			return c.Old == nil && c.New.GetKind() == kind.Kind && c.New.GetNamespace() == s.Object.Namespace
		}) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}
