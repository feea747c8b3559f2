package finalizerrename

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconsim/reconsim/reconcilers/internal/kit"
)

// AddToScheme registers the operator's kind.
func AddToScheme(s *runtime.Scheme) {
	kit.Register[NamespaceConfig](s, schema.GroupVersion{Group: "redhatcop.redhat.io", Version: "v1alpha1"})
}

// NamespaceConfig keeps a ConfigMap of its own name in each namespace that it
// selects.
type NamespaceConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		// Team selects the namespaces whose label "team" has this value.
		Team string `json:"team"`
		Tier string `json:"tier"`
	} `json:"spec"`
}

// DeepCopyObject implements runtime.Object.
func (c *NamespaceConfig) DeepCopyObject() runtime.Object { return kit.DeepCopy(c) }
