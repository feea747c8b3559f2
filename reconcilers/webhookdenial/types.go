package webhookdenial

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconsim/reconsim/reconcilers/internal/kit"
)

// AddToScheme registers the operator's kinds.
func AddToScheme(s *runtime.Scheme) {
	gv := schema.GroupVersion{Group: "nr.k8s.newrelic.com", Version: "v1"}
	kit.Register[AlertsPolicy](s, gv)
	kit.Register[AlertsAPMCondition](s, gv)
}

// AlertsPolicy is a New Relic alert policy. Neither kind has a status
// subresource, so one Update stores everything and passes through admission.
type AlertsPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Name               string `json:"name"`
		IncidentPreference string `json:"incidentPreference,omitempty"`
		// Conditions each become an AlertsAPMCondition.
		Conditions []Condition `json:"conditions,omitempty"`
	} `json:"spec"`
	Status struct {
		PolicyID string `json:"policy_id,omitempty"`
	} `json:"status,omitzero"`
}

// DeepCopyObject implements runtime.Object.
func (p *AlertsPolicy) DeepCopyObject() runtime.Object { return kit.DeepCopy(p) }

// Condition says what to alert on.
type Condition struct {
	Name   string `json:"name"`
	Metric string `json:"metric"`
}

// AlertsAPMCondition is a condition of a policy that exists in New Relic.
type AlertsAPMCondition struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Condition        `json:",inline"`
		ExistingPolicyID string `json:"existing_policy_id"`
	} `json:"spec"`
	Status struct {
		// PolicyID is where the remote condition is. It is saved before that is made.
		PolicyID    string `json:"policy_id,omitempty"`
		ConditionID int64  `json:"condition_id,omitempty"`
	} `json:"status,omitzero"`
}

// DeepCopyObject implements runtime.Object.
func (c *AlertsAPMCondition) DeepCopyObject() runtime.Object { return kit.DeepCopy(c) }
