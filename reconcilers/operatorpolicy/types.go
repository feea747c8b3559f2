package operatorpolicy

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconsim/reconsim/reconcilers/internal/kit"
)

// AddToScheme registers the operator's kind.
func AddToScheme(s *runtime.Scheme) {
	kit.Register[OperatorPolicy](s, schema.GroupVersion{Group: "policy.open-cluster-management.io", Version: "v1beta1"})
}

// OperatorPolicy demands that an operator is installed, or removes its CRDs.
type OperatorPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		// ComplianceType is musthave or mustnothave.
		ComplianceType string `json:"complianceType"`
		// Subscription names the operator. Its objects carry the label
		// operators.coreos.com/SUBSCRIPTION.NAMESPACE.
		Subscription string `json:"subscription"`
	} `json:"spec"`
	Status Status `json:"status,omitzero"`
}

// Status is what the last reconcile found.
type Status struct {
	Compliant string `json:"compliant,omitempty"`
	// CRDs and Deployments each give the reason for their part of the verdict.
	CRDs           string   `json:"crds,omitempty"`
	Deployments    string   `json:"deployments,omitempty"`
	RelatedObjects []string `json:"relatedObjects,omitempty"`
}

// DeepCopyObject implements runtime.Object.
func (p *OperatorPolicy) DeepCopyObject() runtime.Object { return kit.DeepCopy(p) }
