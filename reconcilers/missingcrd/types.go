package missingcrd

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconsim/reconsim/reconcilers/internal/kit"
)

var groupVersion = schema.GroupVersion{Group: "grafana.integreatly.org", Version: "v1beta1"}

// AddToScheme registers the operator's kinds.
func AddToScheme(s *runtime.Scheme) {
	kit.Register[GrafanaDashboard](s, groupVersion)
	kit.Register[GrafanaAlertRuleGroup](s, groupVersion)
}

// Resource is what both kinds hold. No field matters to the incident.
type Resource struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Title string `json:"title"`
	} `json:"spec"`
	Status struct {
		ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	} `json:"status,omitzero"`
}

// observe reports whether it changed the status.
func (r *Resource) observe() bool {
	changed := r.Status.ObservedGeneration != r.Generation
	r.Status.ObservedGeneration = r.Generation
	return changed
}

// GrafanaDashboard is a kind that every release has.
type GrafanaDashboard struct {
	Resource `json:",inline"`
}

// DeepCopyObject implements runtime.Object.
func (d *GrafanaDashboard) DeepCopyObject() runtime.Object { return kit.DeepCopy(d) }

// GrafanaAlertRuleGroup is the kind that v5.7 adds.
type GrafanaAlertRuleGroup struct {
	Resource `json:",inline"`
}

// DeepCopyObject implements runtime.Object.
func (g *GrafanaAlertRuleGroup) DeepCopyObject() runtime.Object { return kit.DeepCopy(g) }
