package halfchange

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reconsim/reconsim/reconcilers/internal/kit"
)

// AddToScheme registers the operator's kind.
func AddToScheme(s *runtime.Scheme) { kit.Register[Broker](s, kit.Example) }

// Broker owns a ConfigMap, and a Deployment that reads it only when it starts.
type Broker struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		LogLevel string `json:"logLevel"`
	} `json:"spec"`
}

// DeepCopyObject implements runtime.Object.
func (b *Broker) DeepCopyObject() runtime.Object { return kit.DeepCopy(b) }
