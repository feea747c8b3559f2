package outcome

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/sim/trace"
)

// state is the cluster and the remotes after a step, without times, generated names, the
// order of lists and what is empty. Objects whose names are generated share an entry, and
// a remote's resources have the remote's host as their kind.
type state map[trace.Ref][]any

var (
	listIndex = regexp.MustCompile(`\[\d+\]`)
	uuidText  = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	nameText  = regexp.MustCompile(`[a-z0-9][-a-z0-9]*`)
)

// fields is a set of fields, each as its fieldKey.
type fields map[string]bool

func fieldKey(kind, path string) string { return kind + " " + listIndex.ReplaceAllString(path, "") }

// leeway is what else two states may differ in. They can be compared only if both were
// given the same.
type leeway struct {
	noise fields
	// ids has the words that remotes picked, if they picked others in the two runs.
	ids map[string]bool
}

// normaliser takes what does not count out of the objects of one run.
type normaliser struct {
	leeway
	generated map[string]string
	kind      string
}

func (r *Run) stateAt(step int, allowed leeway) state {
	t, n := r.trace, normaliser{leeway: allowed, generated: r.generated()}
	touched := map[types.UID]bool{}
	for _, c := range t.Changes {
		if c.Step > 0 || (c.New != nil && c.New.GetKind() != "CustomResourceDefinition") {
			touched[c.Object().GetUID()] = true
		}
	}
	result := state{}
	for name := range t.Inventory(step) {
		_, resource, _ := strings.Cut(name, ": ")
		ref := trace.Ref{Kind: t.RemoteOf(name), Name: n.text(resource, true)}
		result[ref] = append(result[ref], true)
	}
	for _, o := range r.planeWork().comparable(t.Objects(step)) {
		if ref := StableRef(o); ref.IsState() && touched[o.GetUID()] {
			n.kind = ref.Kind
			result[ref] = append(result[ref], n.value("", o.Object))
		}
	}
	for _, twins := range result {
		sortValues(twins)
	}
	return result
}

func sortValues(values []any) {
	if len(values) < 2 {
		return
	}
	type keyed struct {
		key   string
		value any
	}
	sorted := make([]keyed, len(values))
	for i, v := range values {
		sorted[i] = keyed{fmt.Sprint(v), v}
	}
	slices.SortFunc(sorted, func(a, b keyed) int { return cmp.Compare(a.key, b.key) })
	for i := range sorted {
		values[i] = sorted[i].value
	}
}

// value returns nil for what does not count, which includes what is empty.
func (n normaliser) value(path string, value any) any {
	if len(n.noise) > 0 && path != "" && n.noise[fieldKey(n.kind, path)] {
		return nil
	}
	switch v := value.(type) {
	case map[string]any:
		return n.fields(path, v)
	case []any:
		if strings.HasSuffix(path, "onditions") {
			if byType := conditionsByType(v); len(byType) > 0 {
				return byType
			}
		}
		var items []any
		for _, item := range v {
			if kept := n.value(path, item); kept != nil {
				items = append(items, kept)
			}
		}
		if sortValues(items); items == nil {
			return nil
		}
		if strings.HasPrefix(path, "status") && isLog(v) {
			return slices.CompactFunc(items, reflect.DeepEqual) // How often a thing was logged does not count.
		}
		return items
	case string:
		if text := n.text(v, true); text != "<time>" && text != "" {
			return text
		}
		return nil
	case int64:
		if len(n.ids) > 0 && n.ids[strconv.FormatInt(v, 10)] {
			return "<id>"
		}
	}
	if objects.Dated(value) {
		return nil
	}
	return value
}

// isLog reports whether every entry of a list has a time.
func isLog(list []any) bool {
	return len(list) > 0 && !slices.ContainsFunc(list, func(entry any) bool { return !objects.Dated(entry) })
}

func (n normaliser) fields(path string, fields map[string]any) any {
	kept := map[string]any{}
	for field, item := range fields {
		switch sum, isSchema := objects.SchemaHash(field, item); {
		case isSchema:
			kept[field] = fmt.Sprintf("<schema %x>", sum)
		case path == "metadata" && (objects.Stamped(field) || field == "deletionGracePeriodSeconds"):
		case path == "metadata" && field == "deletionTimestamp":
			kept[field] = "<time>"
		default:
			if v := n.value(strings.TrimPrefix(path+"."+field, "."), item); v != nil {
				kept[n.text(field, false)] = v
			}
		}
	}
	if len(kept) == 0 {
		return nil
	}
	return kept
}

// conditionsByType keeps of each condition only whether it holds. It returns nil
// for a list that is not one of conditions.
func conditionsByType(list []any) map[string]any {
	byType := map[string]any{}
	for _, item := range list {
		condition, _ := item.(map[string]any)
		name, ok := condition["type"].(string)
		if !ok || condition["status"] == nil {
			return nil
		}
		byType[name] = condition["status"]
	}
	return byType
}

func (n normaliser) text(text string, mayHoldID bool) string {
	if prefix, ok := n.generated[text]; ok {
		return prefix
	}
	if len(text) > 5 && len(n.generated) > 0 {
		text = nameText.ReplaceAllStringFunc(text, func(name string) string { return cmp.Or(n.generated[name], name) })
	}
	if !hasDigit(text) {
		return text
	}
	if text = objects.Timeless(text); len(text) >= 36 {
		text = uuidText.ReplaceAllLiteralString(text, "<uid>")
	}
	if !mayHoldID {
		return text
	}
	if text = onAnyNode(text); len(n.ids) == 0 {
		return text
	}
	return word.ReplaceAllStringFunc(text, func(w string) string {
		if n.ids[w] {
			return "<id>"
		}
		return w
	})
}
