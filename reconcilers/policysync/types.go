package policysync

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconsim/reconsim/reconcilers/internal/kit"
)

var groupVersion = schema.GroupVersion{Group: "policy.open-cluster-management.io", Version: "v1"}

// AddToScheme registers the operator's kinds.
func AddToScheme(s *runtime.Scheme) {
	kit.Register[Policy](s, groupVersion)
	kit.Register[ConfigurationPolicy](s, groupVersion)
}

// Policy has a child for each template. Events about the Policy carry the results.
type Policy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Templates []Template `json:"policy-templates"`
	} `json:"spec"`
	Status PolicyStatus `json:"status,omitzero"`
}

// DeepCopyObject implements runtime.Object.
func (p *Policy) DeepCopyObject() runtime.Object { return kit.DeepCopy(p) }

// Template describes a child. The Policy's schema accepts any values.
type Template struct {
	Kind     string `json:"kind,omitempty"`
	Name     string `json:"name,omitempty"`
	Severity string `json:"severity,omitempty"`
}

func (t Template) decodable() bool { return t.Kind == "ConfigurationPolicy" && t.Name != "" }

// nameAt is the name under which the template with this index is reported.
func (t Template) nameAt(index int) string {
	if !t.decodable() {
		return fmt.Sprintf("template-%d", index)
	}
	return t.Name
}

// PolicyStatus is meant to have one entry in Details for each template.
type PolicyStatus struct {
	Compliant string    `json:"compliant,omitempty"`
	Details   []Details `json:"details,omitempty"`
}

// latest returns the newest message of the entry at an index.
func (s PolicyStatus) latest(index int) string {
	if index >= len(s.Details) || len(s.Details[index].History) == 0 {
		return ""
	}
	return s.Details[index].History[0].Message
}

// Details is a template's results, the newest first.
type Details struct {
	Name    string   `json:"name,omitempty"`
	History []Result `json:"history,omitempty"`
}

// Result is one Event. Its message starts with the compliance state.
type Result struct {
	Time    metav1.MicroTime `json:"time"`
	Message string           `json:"message"`
}

// ConfigurationPolicy is the child that a template describes.
type ConfigurationPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Severity string `json:"severity"`
	} `json:"spec"`
	Status struct {
		// Compliant is empty until the child has been evaluated.
		Compliant string `json:"compliant,omitempty"`
	} `json:"status,omitzero"`
}

// DeepCopyObject implements runtime.Object.
func (c *ConfigurationPolicy) DeepCopyObject() runtime.Object { return kit.DeepCopy(c) }
