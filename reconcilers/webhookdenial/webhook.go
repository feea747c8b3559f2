package webhookdenial

import (
	"context"
	"strings"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/reconsim/reconsim/reconcilers"
)

// conditionValidator admits a condition only if its policy exists in New Relic.
type conditionValidator struct {
	alerts  alerts
	variant reconcilers.Variant
}

func (v *conditionValidator) SetupWithManager(mgr ctrl.Manager) error {
	return ctrl.NewWebhookManagedBy(mgr, &AlertsAPMCondition{}).WithValidator(v).Complete()
}

func (v *conditionValidator) ValidateCreate(ctx context.Context, c *AlertsAPMCondition) (admission.Warnings, error) {
	return nil, v.checkPolicy(ctx, c)
}

func (v *conditionValidator) ValidateUpdate(ctx context.Context, _, c *AlertsAPMCondition) (admission.Warnings, error) {
	return nil, v.checkPolicy(ctx, c)
}

func (v *conditionValidator) ValidateDelete(context.Context, *AlertsAPMCondition) (admission.Warnings, error) {
	return nil, nil
}

func (v *conditionValidator) checkPolicy(ctx context.Context, c *AlertsAPMCondition) error {
	deleting := !c.DeletionTimestamp.IsZero()
	if deleting && v.variant == reconcilers.Fixed {
		return nil
	}
	err := v.alerts.queryPolicy(ctx, c.Spec.ExistingPolicyID)
	// The bug: this is how an older call worded a missing policy, so the exemption
	// never applies.
	if deleting && err != nil && strings.Contains(err.Error(), "no alert policy found for id") {
		return nil
	}
	return err
}
