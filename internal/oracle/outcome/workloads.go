package outcome

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/sim/trace"
)

// planeWork is what the workload controllers did in a run. It follows from the specs that are
// compared anyway, and from the way there: which Pods came and went, and on which Nodes.
type planeWork struct {
	// made has their objects, and the fittings of namespaces. wrote also has those that they changed.
	made, wrote map[types.UID]bool
	// addresses maps those of their Pods to a word for any.
	addresses map[string]string
	pods      map[string]bool
	// struck is true if a fault hit a workload.
	struck bool
}

func planeWorkIn(t *trace.Trace) *planeWork {
	w := &planeWork{made: map[types.UID]bool{}, wrote: map[types.UID]bool{}, addresses: map[string]string{}, pods: map[string]bool{}}
	for _, c := range t.Changes {
		o, byPlane := c.Object(), objects.OfWorkloads(t.Steps[c.Step])
		if c.Old == nil && (byPlane || (c.Step == 0 && c.At > 0)) {
			w.made[o.GetUID()] = true
		}
		if !byPlane {
			continue
		}
		if w.wrote[o.GetUID()] = true; o.GetKind() != "Pod" {
			continue
		}
		w.pods[o.GetName()] = true
		if address, _, _ := unstructured.NestedString(o.Object, "status", "podIP"); address != "" && w.made[o.GetUID()] {
			w.addresses[address] = "<address>"
		}
	}
	w.struck = slices.ContainsFunc(t.Steps, func(s *trace.Step) bool { return s.Fault != "" && objects.OfWorkloads(s) })
	return w
}

// comparable returns the objects of a state, less the controllers' work. Of what they made, only the
// claims that a Pod mounts stay, since operators grow those.
func (w *planeWork) comparable(all []*unstructured.Unstructured) (kept []*unstructured.Unstructured) {
	mounted := map[string]bool{}
	for _, o := range all {
		for _, claim := range objects.ClaimsOf(o) {
			mounted[o.GetNamespace()+"/"+claim] = true
		}
	}
	for _, o := range all {
		switch inUse := o.GetKind() == "PersistentVolumeClaim" && mounted[trace.RefOf(o).Key()]; {
		case w.made[o.GetUID()] && !inUse:
		case w.wrote[o.GetUID()]:
			kept = append(kept, withoutPlaneFields(o))
		default:
			kept = append(kept, o)
		}
	}
	return kept
}

func withoutPlaneFields(o *unstructured.Unstructured) *unstructured.Unstructured {
	content := maps.Clone(o.Object)
	switch ref := trace.RefOf(o); {
	case ref.Group == "apps", ref.Group == "batch", ref.Group == "policy":
		delete(content, "status")
		metadata, _ := content["metadata"].(map[string]any)
		content["metadata"] = maps.Clone(metadata)
		annotations := o.GetAnnotations()
		delete(annotations, "deployment.kubernetes.io/revision")
		(&unstructured.Unstructured{Object: content}).SetAnnotations(annotations)
	case ref.Group == "" && ref.Kind == "Pod":
		status, _ := content["status"].(map[string]any)
		spec, _ := content["spec"].(map[string]any)
		spec = maps.Clone(spec)
		delete(spec, "nodeName")
		content["spec"], content["status"] = spec, map[string]any{"phase": status["phase"], "conditions": status["conditions"]}
	}
	return &unstructured.Unstructured{Object: content}
}

// The names and addresses of the Nodes that every cluster has. Which of them a Pod is on is chance.
const nodePrefix, nodeNetwork = "reconsim-", "172.18.0."

var nodeText = regexp.MustCompile(`\b(` + nodePrefix + `|` + regexp.QuoteMeta(nodeNetwork) + `)\d\b`)

func onAnyNode(text string) string {
	if !strings.Contains(text, nodePrefix) && !strings.Contains(text, nodeNetwork) {
		return text
	}
	return nodeText.ReplaceAllString(text, "${1}N")
}

// failedOver reports whether a departure may be the right answer to a fault of a workload: another
// Pod has a role now.
func (c comparison) failedOver(d Departure) bool {
	w := c.got.planeWork()
	if !w.struck {
		return false
	}
	namesPod := func(value any) bool {
		return slices.ContainsFunc(nameText.FindAllString(fmt.Sprint(value), -1), func(name string) bool { return w.pods[name] })
	}
	if d.Path == "" {
		return false
	}
	return namesPod(d.Old) && namesPod(d.New) || namesPod(d.Path) || w.pods[d.Object.Name]
}
