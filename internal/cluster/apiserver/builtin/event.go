package builtin

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
)

var eventColumns = []string{"Last Seen", "Type", "Reason", "Object", "Message", "Name"}

var coreEvents = hooks[*corev1.Event]{
	from:  func(other resource.Object) (*corev1.Event, error) { return toCoreEvent(other.(*eventsv1.Event)), nil },
	check: checkEvent,
	fields: func(e *corev1.Event) fields.Set {
		set := referenceFields("involvedObject", e.InvolvedObject)
		set["reason"], set["type"] = e.Reason, e.Type
		set["reportingComponent"], set["source"] = e.ReportingController, cmp.Or(e.Source.Component, e.ReportingController)
		return set
	},
	columns: eventColumns,
	cells:   eventCells,
}

var newEvents = hooks[*eventsv1.Event]{
	from: func(other resource.Object) (*eventsv1.Event, error) { return toNewEvent(other.(*corev1.Event)), nil },
	check: func(e *eventsv1.Event) field.ErrorList {
		return append(checkEvent(toCoreEvent(e)), checkNewEvent(e)...)
	},
	checkUpdate: checkNewEventUpdate,
	fields: func(e *eventsv1.Event) fields.Set {
		set := referenceFields("regarding", e.Regarding)
		set["reason"], set["type"], set["reportingController"] = e.Reason, e.Type, e.ReportingController
		return set
	},
	columns: eventColumns,
	cells:   func(e *eventsv1.Event) []any { return eventCells(toCoreEvent(e)) },
}

func referenceFields(prefix string, ref corev1.ObjectReference) fields.Set {
	return fields.Set{
		prefix + ".kind": ref.Kind, prefix + ".namespace": ref.Namespace, prefix + ".name": ref.Name,
		prefix + ".uid": string(ref.UID), prefix + ".apiVersion": ref.APIVersion,
		prefix + ".resourceVersion": ref.ResourceVersion, prefix + ".fieldPath": ref.FieldPath,
	}
}

func toCoreEvent(e *eventsv1.Event) *corev1.Event {
	return &corev1.Event{
		ObjectMeta: e.ObjectMeta, InvolvedObject: e.Regarding, Related: e.Related,
		Reason: e.Reason, Message: e.Note, Type: e.Type, Action: e.Action,
		EventTime: e.EventTime, Series: (*corev1.EventSeries)(e.Series),
		ReportingController: e.ReportingController, ReportingInstance: e.ReportingInstance,
		Source: e.DeprecatedSource, Count: e.DeprecatedCount,
		FirstTimestamp: e.DeprecatedFirstTimestamp, LastTimestamp: e.DeprecatedLastTimestamp,
	}
}

func toNewEvent(e *corev1.Event) *eventsv1.Event {
	return &eventsv1.Event{
		ObjectMeta: e.ObjectMeta, Regarding: e.InvolvedObject, Related: e.Related,
		Reason: e.Reason, Note: e.Message, Type: e.Type, Action: e.Action,
		EventTime: e.EventTime, Series: (*eventsv1.EventSeries)(e.Series),
		ReportingController: e.ReportingController, ReportingInstance: e.ReportingInstance,
		DeprecatedSource: e.Source, DeprecatedCount: e.Count,
		DeprecatedFirstTimestamp: e.FirstTimestamp, DeprecatedLastTimestamp: e.LastTimestamp,
	}
}

// checkEvent holds the rules of both APIs, which are stricter once there is an eventTime.
func checkEvent(e *corev1.Event) (errs field.ErrorList) {
	about := e.InvolvedObject.Namespace
	misplaced := about == "" && e.Namespace != metav1.NamespaceDefault
	if e.EventTime.IsZero() {
		misplaced = misplaced || about != "" && about != e.Namespace
	} else {
		misplaced = misplaced && e.Namespace != metav1.NamespaceSystem
	}
	if misplaced {
		errs = append(errs, field.Invalid(field.NewPath("involvedObject", "namespace"), about, "does not match event.namespace"))
	}
	if e.EventTime.IsZero() {
		return errs
	}
	if e.ReportingController == "" {
		errs = append(errs, field.Required(field.NewPath("reportingComponent"), ""))
	}
	errs = append(errs, invalid(field.NewPath("reportingComponent"), e.ReportingController, isQualifiedName(e.ReportingController))...)
	for _, text := range []struct{ name, value string }{{"reportingInstance", e.ReportingInstance}, {"action", e.Action}, {"reason", e.Reason}} {
		if text.value == "" {
			errs = append(errs, field.Required(field.NewPath(text.name), ""))
		}
		if len(text.value) > 128 {
			errs = append(errs, field.Invalid(field.NewPath(text.name), "", "can have at most 128 characters"))
		}
	}
	if len(e.Message) > 1024 {
		errs = append(errs, field.Invalid(field.NewPath("message"), "", "can have at most 1024 characters"))
	}
	return errs
}

func checkNewEvent(e *eventsv1.Event) (errs field.ErrorList) {
	if e.Series != nil && e.Series.Count < 2 {
		errs = append(errs, field.Invalid(field.NewPath("series.count"), "", "should be at least 2"))
	}
	if e.Series != nil && e.Series.LastObservedTime.IsZero() {
		errs = append(errs, field.Required(field.NewPath("series.lastObservedTime"), ""))
	}
	// The rest binds new events only: one from the old API may be updated through this one.
	if e.ResourceVersion != "" {
		return errs
	}
	if e.EventTime.IsZero() {
		errs = append(errs, field.Required(field.NewPath("eventTime"), ""))
	}
	if e.Type != corev1.EventTypeNormal && e.Type != corev1.EventTypeWarning {
		errs = append(errs, field.Invalid(field.NewPath("type"), "", "has invalid value: "+e.Type))
	}
	for _, old := range []struct {
		name string
		set  bool
	}{
		{"firstTimestamp", !e.DeprecatedFirstTimestamp.IsZero()}, {"lastTimestamp", !e.DeprecatedLastTimestamp.IsZero()},
		{"count", e.DeprecatedCount != 0}, {"source", e.DeprecatedSource != corev1.EventSource{}},
	} {
		if old.set {
			errs = append(errs, field.Invalid(field.NewPath(old.name), "", "needs to be unset"))
		}
	}
	return errs
}

func checkNewEventUpdate(e, old *eventsv1.Event) (errs field.ErrorList) {
	fixed := func(name string, next, previous any) {
		errs = append(errs, validation.ValidateImmutableField(next, previous, field.NewPath(name))...)
	}
	fixed("involvedObject", e.Regarding, old.Regarding)
	fixed("reason", e.Reason, old.Reason)
	fixed("message", e.Note, old.Note)
	fixed("source", e.DeprecatedSource, old.DeprecatedSource)
	fixed("firstTimestamp", e.DeprecatedFirstTimestamp, old.DeprecatedFirstTimestamp)
	fixed("lastTimestamp", e.DeprecatedLastTimestamp, old.DeprecatedLastTimestamp)
	fixed("count", e.DeprecatedCount, old.DeprecatedCount)
	fixed("type", e.Type, old.Type)
	fixed("eventTime", e.EventTime, old.EventTime)
	fixed("action", e.Action, old.Action)
	fixed("related", e.Related, old.Related)
	fixed("reportingController", e.ReportingController, old.ReportingController)
	fixed("reportingInstance", e.ReportingInstance, old.ReportingInstance)
	return errs
}

func eventCells(e *corev1.Event) []any {
	seen := cmp.Or(e.LastTimestamp, e.FirstTimestamp, metav1.Time(e.EventTime))
	if e.Series != nil {
		seen = metav1.Time(e.Series.LastObservedTime)
	}
	about := strings.ToLower(e.InvolvedObject.Kind) + "/" + e.InvolvedObject.Name
	return []any{age(seen), e.Type, e.Reason, about, strings.TrimSpace(e.Message), e.Name}
}
