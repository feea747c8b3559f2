package lineage

import (
	"regexp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconsim/reconsim/internal/oracle/objects"
)

// Readiness is what a custom resource's status says of it.
type Readiness int

// The readinesses.
const (
	Unsaid Readiness = iota
	Ready
	// Waiting is not ready yet, and Failed is not ready for a reason that the user must mend.
	Waiting
	Failed
)

var (
	readyWord   = regexp.MustCompile(`(?i)^(ready|running|available|healthy|operational)$`)
	waitingWord = regexp.MustCompile(`(?i)wait|pending|progress|creating|updating|upgrading|scaling|provisioning|initiali|reconciling|^not|^un`)
	failedWord  = regexp.MustCompile(`(?i)fail|error|invalid|reject|denied|unsupported|immutable|conflict|degraded`)
)

// ReadinessOf reads the condition Ready, or else a phase. It also returns the generation that
// this is said of, or 0 if the status does not tell.
func ReadinessOf(o *unstructured.Unstructured) (Readiness, int64) {
	if o == nil || !objects.IsCustom(o.GroupVersionKind().Group) {
		return Unsaid, 0
	}
	status, _ := o.Object["status"].(map[string]any)
	generation, _ := status["observedGeneration"].(int64)
	conditions, _ := status["conditions"].([]any)
	for _, item := range conditions {
		condition, _ := item.(map[string]any)
		if condition["type"] != "Ready" {
			continue
		}
		if own, ok := condition["observedGeneration"].(int64); ok {
			generation = own
		}
		switch reason, _ := condition["reason"].(string); {
		case condition["status"] == "True":
			return Ready, generation
		case failedWord.MatchString(reason):
			return Failed, generation
		default:
			return Waiting, generation
		}
	}
	for _, field := range []string{"phase", "state", "status", "updateStatus"} {
		switch word, _ := status[field].(string); {
		case readyWord.MatchString(word):
			return Ready, generation
		case failedWord.MatchString(word):
			return Failed, generation
		case waitingWord.MatchString(word):
			return Waiting, generation
		}
	}
	switch status["ready"] {
	case true:
		return Ready, generation
	case false:
		return Waiting, generation
	default:
		return Unsaid, generation
	}
}
