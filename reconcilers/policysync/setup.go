// Package policysync models the policy framework of Open Cluster Management: three
// controllers that talk through Events. It serves the scenarios late-event and
// event-storm.
package policysync

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/reconsim/reconsim/reconcilers"
	"github.com/reconsim/reconsim/reconcilers/internal/kit"
)

const (
	// LateEvent wakes the template controller for spec changes only.
	LateEvent reconcilers.Variant = "late-event"
	// EventStorm gives an undecodable template two status entries.
	EventStorm reconcilers.Variant = "event-storm"
	// WrongFixRemember remembers in memory which errors it has sent.
	WrongFixRemember reconcilers.Variant = "wrong-fix-remember"
	// WrongFixOmit gives an undecodable template no status entry.
	WrongFixOmit reconcilers.Variant = "wrong-fix-omit"
)

// Setup adds the three controllers to a manager.
func Setup(mgr ctrl.Manager, variant reconcilers.Variant) error {
	c := mgr.GetClient()
	var wakeOn []predicate.Predicate
	if variant == LateEvent {
		// The bug of late-event: a result that buries an error changes only the status.
		wakeOn = append(wakeOn, kit.SpecChanged)
	}
	return errors.Join(
		ctrl.NewControllerManagedBy(mgr).Named("template-sync").
			For(&Policy{}, builder.WithPredicates(wakeOn...)).
			Owns(&ConfigurationPolicy{}).
			Complete(&templateSync{Client: c, variant: variant, sent: map[string]bool{}}),
		ctrl.NewControllerManagedBy(mgr).Named("status-sync").
			For(&Policy{}).
			Watches(&corev1.Event{}, handler.EnqueueRequestsFromMapFunc(involvedPolicy)).
			Complete(&statusSync{c, variant}),
		ctrl.NewControllerManagedBy(mgr).For(&ConfigurationPolicy{}).Complete(&evaluator{c}),
	)
}

func involvedPolicy(_ context.Context, event client.Object) []ctrl.Request {
	involved := event.(*corev1.Event).InvolvedObject
	if involved.Kind != "Policy" {
		return nil
	}
	return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: involved.Namespace, Name: involved.Name}}}
}

// newEvent reports a template's result to its policy. The name ends in the
// nanosecond, which is what orders a policy's Events.
func newEvent(namespace string, policy *metav1.OwnerReference, template, message string) *corev1.Event {
	now := metav1.NowMicro()
	return &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprintf("%s.%016x", policy.Name, now.UnixNano())},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: policy.APIVersion, Kind: policy.Kind, Namespace: namespace, Name: policy.Name, UID: policy.UID,
		},
		Type: corev1.EventTypeNormal, Reason: reasonFor(namespace, template), Message: message, EventTime: now,
		ReportingController: "policies", ReportingInstance: "policies", Action: "Report",
	}
}

func reasonFor(namespace, template string) string { return "policy: " + namespace + "/" + template }
