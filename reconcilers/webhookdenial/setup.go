// Package webhookdenial models the New Relic operator, whose validating webhook
// can refuse the update that removes a condition's finalizer.
package webhookdenial

import (
	"errors"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/reconsim/reconsim/reconcilers"
	"github.com/reconsim/reconsim/reconcilers/internal/kit"
)

// WrongFixWait keeps the faulty webhook and makes a policy wait for its
// conditions to go.
const WrongFixWait reconcilers.Variant = "wrong-fix-wait"

// Setup adds the two controllers and the webhook to a manager.
func Setup(mgr ctrl.Manager, variant reconcilers.Variant) error {
	api := alerts{rest: kit.REST{URL: "https://api.newrelic.com", APIKey: "example"}, accountID: 1}
	return errors.Join(
		(&policyReconciler{Client: mgr.GetClient(), live: mgr.GetAPIReader(), alerts: api, variant: variant}).SetupWithManager(mgr),
		(&conditionReconciler{Client: mgr.GetClient(), alerts: api}).SetupWithManager(mgr),
		(&conditionValidator{alerts: api, variant: variant}).SetupWithManager(mgr),
	)
}
