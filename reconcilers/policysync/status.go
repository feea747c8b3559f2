package policysync

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconsim/reconsim/reconcilers"
)

const maxHistory = 10

// statusSync sums up a policy's Events in its status.
type statusSync struct {
	client.Client
	variant reconcilers.Variant
}

func (r *statusSync) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var policy Policy
	if err := r.Get(ctx, req.NamespacedName, &policy); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	var events corev1.EventList
	if err := r.List(ctx, &events, client.InNamespace(policy.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return ctrl.Result{}, err
	}
	newestFirst := make([]*corev1.Event, len(events.Items))
	for i := range events.Items {
		newestFirst[i] = &events.Items[i]
	}
	slices.SortFunc(newestFirst, func(a, b *corev1.Event) int { return strings.Compare(b.Name, a.Name) })

	status := PolicyStatus{Compliant: "Compliant"}
	for i, template := range policy.Spec.Templates {
		if !template.decodable() && r.variant == WrongFixOmit {
			continue
		}
		if !template.decodable() && r.variant == EventStorm {
			// The bug of event-storm: template-sync looks for its error in this entry.
			status.Details = append(status.Details, Details{})
		}
		status.Details = append(status.Details, detailsOf(&policy, template.nameAt(i), newestFirst))
		switch latest := status.latest(len(status.Details) - 1); {
		case strings.HasPrefix(latest, "NonCompliant"):
			status.Compliant = "NonCompliant"
		case latest == "" && status.Compliant == "Compliant":
			status.Compliant = "Pending"
		}
	}
	if equality.Semantic.DeepEqual(status, policy.Status) {
		return ctrl.Result{}, nil
	}
	policy.Status = status
	return ctrl.Result{}, client.IgnoreNotFound(r.Status().Update(ctx, &policy))
}

func detailsOf(policy *Policy, template string, newestFirst []*corev1.Event) Details {
	details, reason := Details{Name: template}, reasonFor(policy.Namespace, template)
	for _, event := range newestFirst {
		if event.InvolvedObject.UID == policy.UID && event.Reason == reason && len(details.History) < maxHistory {
			details.History = append(details.History, Result{Time: event.EventTime, Message: event.Message})
		}
	}
	return details
}
