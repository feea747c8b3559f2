package statusclock

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reconsim/reconsim/reconcilers/internal/kit"
)

// AddToScheme registers the operator's kind.
func AddToScheme(s *runtime.Scheme) { kit.Register[Probe](s, kit.Example) }

// Probe reports a Ready condition.
type Probe struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Size int `json:"size"`
	} `json:"spec"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions,omitempty"`
	} `json:"status,omitzero"`
}

// DeepCopyObject implements runtime.Object.
func (p *Probe) DeepCopyObject() runtime.Object { return kit.DeepCopy(p) }
