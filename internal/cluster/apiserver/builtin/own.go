package builtin

import (
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
)

// systemPriorities holds the value of each class whose name is reserved.
var systemPriorities = map[string]int32{"system-cluster-critical": 2_000_000_000, "system-node-critical": 2_000_001_000}

// OwnObjects returns what an API server makes for itself, besides namespaces.
func OwnObjects() []resource.Object {
	priority := func(name, description string) resource.Object {
		class := PriorityClasses.Rules.New().(*schedulingv1.PriorityClass)
		class.Name, class.Value, class.Description = name, systemPriorities[name], description
		return class
	}
	return []resource.Object{
		&corev1.Service{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Service"},
			ObjectMeta: metav1.ObjectMeta{
				Namespace: metav1.NamespaceDefault, Name: "kubernetes", Labels: map[string]string{"component": "apiserver", "provider": "kubernetes"},
			},
			Spec: corev1.ServiceSpec{ClusterIP: "10.96.0.1", Ports: []corev1.ServicePort{{Name: "https", Port: 443, TargetPort: intstr.FromInt32(6443)}}},
		},
		priority("system-cluster-critical", "Used for system critical pods that must run in the cluster, but can be moved to another node if necessary."),
		priority("system-node-critical", "Used for system critical pods that must not be moved from their current node."),
	}
}
