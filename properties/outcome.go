package properties

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/sim/trace"
)

// outcome is the state after a run's last step, without what depends on chance or
// on the way there. Objects whose names are generated share an entry, and a
// remote's resources have the remote's host as their kind.
type outcome map[trace.Ref][]any

var (
	listIndex = regexp.MustCompile(`\[\d+\]`)
	uuidText  = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	// identifier matches the names of fields whose value someone else picks.
	identifier = regexp.MustCompile(`(?:^|[-_./])(?i:u?u?ids?|arn|etag|external-name)$|[a-z](?:UU?IDs?|IDs?|Ids?|Uid|ARN|Arn|ETag)$|esourceVersion$`)
	// digest matches the names of fields whose value is made from others.
	digest = regexp.MustCompile(`(?i)hash|checksum|digest|sha256`)
	// history matches the names of fields that tell of the way there.
	history = regexp.MustCompile(`(?i)history|events$|(?:^|/)(?:last|previous)|(?:count|counter|attempts|retries|failures|restarts|reconciles|generation|revision|message|reason)$`)
	// fieldClasses remembers the patterns' answers, as runs ask about the same few fields.
	fieldClasses sync.Map
)

type fieldClass struct{ identifier, digest, history bool }

func classOf(field string) fieldClass {
	if class, ok := fieldClasses.Load(field); ok {
		return class.(fieldClass)
	}
	class := fieldClass{identifier.MatchString(field), digest.MatchString(field), history.MatchString(field) || objects.Measurement.MatchString(field)}
	if !hasDigit(field) { // Keys with digits may be generated, and without number.
		fieldClasses.Store(field, class)
	}
	return class
}

// normaliser knows the values of one run that chance picked.
type normaliser struct {
	leeway
	generated map[string]string // name to prefix
	kind      string
}

// leeway is what two outcomes may differ in. They can be compared only if both were
// given the same.
type leeway struct {
	// chance has the fields that differ between two plain runs.
	chance    map[string]bool
	remoteIDs map[string]bool
	// otherIDs is true if the remotes picked other IDs in the two runs, which any hash may cover.
	otherIDs bool
}

// remoteIDs returns the words that remotes picked in a run: those with a digit
// in an inventory or in the reply to a write, that were not sent to the remote first.
func remoteIDs(t *trace.Trace) map[string]bool {
	ids, sent := map[string]bool{}, map[string]bool{}
	for _, s := range t.Steps[:t.Outcome+1] {
		picked := strings.Join(s.Made, " ")
		if s.Kind == trace.Remote {
			for _, w := range word.FindAllString(s.Call.URL+" "+string(s.Call.Request), -1) {
				sent[w] = true
			}
			if s.Call.Verb != http.MethodGet && s.Error == "" {
				picked += " " + objects.Timeless(string(s.Call.Reply))
			}
		}
		for _, w := range word.FindAllString(picked, -1) {
			if hasDigit(w) && !sent[w] {
				ids[w] = true
			}
		}
	}
	return ids
}

func outcomeOf(t *trace.Trace, allowed leeway) outcome {
	n := normaliser{leeway: allowed, generated: map[string]string{}}
	touched := map[types.UID]bool{}
	for _, c := range t.Changes {
		if c.Step > 0 || (c.New != nil && c.New.GetKind() != "CustomResourceDefinition") {
			touched[c.Object().GetUID()] = true
		}
		if c.Old == nil && c.New.GetGenerateName() != "" {
			n.generated[c.New.GetName()] = c.New.GetGenerateName()
		}
	}
	result := outcome{}
	for name := range t.Inventory(t.Outcome) {
		host, resource, _ := strings.Cut(name, ": ")
		ref := trace.Ref{Kind: host, Name: n.text(resource, true)}
		result[ref] = append(result[ref], true)
	}
	for _, o := range t.Objects(t.Outcome) {
		if ref := stableRef(o); ref.IsState() && touched[o.GetUID()] {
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
	if len(n.chance) > 0 && path != "" && n.chance[chanceKey(n.kind, path)] {
		return nil
	}
	switch v := value.(type) {
	case map[string]any:
		return n.fields(path, v)
	case []any:
		if strings.HasSuffix(path, "onditions") {
			if byType := conditionsByType(v); byType != nil {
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
		return items
	case string:
		if text := n.text(v, true); text != "<time>" && text != "" {
			return text
		}
		return nil
	default:
		if (objects.Difference{Old: value, New: objects.Epoch.Unix()}).OnlyTime() {
			return nil
		}
		return value
	}
}

func (n normaliser) fields(path string, fields map[string]any) any {
	bookkeeping := strings.HasPrefix(path, "status") || strings.HasSuffix(path, "annotations")
	kept := map[string]any{}
	for field, item := range fields {
		class := classOf(field)
		switch {
		case path == "metadata" && (objects.Stamped(field) || field == "deletionGracePeriodSeconds"), bookkeeping && class.history:
		case path == "metadata" && field == "deletionTimestamp":
			kept[field] = "<time>"
		case (class.identifier || class.digest && n.otherIDs) && item != "":
			kept[field] = "<id>"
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
	if !mayHoldID || len(n.remoteIDs) == 0 {
		return text
	}
	return word.ReplaceAllStringFunc(text, func(w string) string {
		if n.remoteIDs[w] {
			return "<id>"
		}
		return w
	})
}

var nameText = regexp.MustCompile(`[a-z0-9][-a-z0-9]*`)
