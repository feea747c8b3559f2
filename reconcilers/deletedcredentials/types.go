package deletedcredentials

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reconsim/reconsim/reconcilers/internal/kit"
)

// AddToScheme registers the operator's kind.
func AddToScheme(s *runtime.Scheme) { kit.Register[Database](s, kit.Example) }

// Database is a remote database, managed with the key in a Secret of its namespace.
type Database struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		SecretName string `json:"secretName"`
		Size       int    `json:"size"`
	} `json:"spec"`
}

// DeepCopyObject implements runtime.Object.
func (d *Database) DeepCopyObject() runtime.Object { return kit.DeepCopy(d) }
