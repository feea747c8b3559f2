// Package notbugs holds operators that look as if they had a bug from the
// catalogue and have none.
package notbugs

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reconsim/reconsim/reconcilers/internal/kit"
)

// AddToScheme registers the operators' kind.
func AddToScheme(s *runtime.Scheme) { kit.Register[Machine](s, kit.Example) }

// Machine is a remote virtual machine.
type Machine struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Size int `json:"size"`
	} `json:"spec"`
	Status struct {
		LastSynced metav1.Time `json:"lastSynced,omitzero"`
	} `json:"status,omitzero"`
}

// DeepCopyObject implements runtime.Object.
func (m *Machine) DeepCopyObject() runtime.Object { return kit.DeepCopy(m) }

const finalizer = "example.com/machine"
