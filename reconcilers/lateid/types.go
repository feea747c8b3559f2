package lateid

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reconsim/reconsim/reconcilers/internal/kit"
)

// AddToScheme registers the operator's kind.
func AddToScheme(s *runtime.Scheme) { kit.Register[Queue](s, kit.Example) }

// Queue is a remote queue, whose ID the remote picks.
type Queue struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Size int `json:"size"`
	} `json:"spec"`
	Status struct {
		ID string `json:"id,omitempty"`
	} `json:"status,omitzero"`
}

// DeepCopyObject implements runtime.Object.
func (q *Queue) DeepCopyObject() runtime.Object { return kit.DeepCopy(q) }
