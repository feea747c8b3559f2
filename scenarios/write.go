package scenarios

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// mapping builds a mapping from alternating names and nodes, and leaves out the
// fields whose node is nil.
func mapping(fields ...any) *yaml.Node {
	n := &yaml.Node{Kind: yaml.MappingNode}
	for i := 0; i < len(fields); i += 2 {
		if value, _ := fields[i+1].(*yaml.Node); value != nil {
			n.Content = append(n.Content, text(fmt.Sprint(fields[i])), value)
		}
	}
	return n
}

func list[T any](values []T, write func(T) *yaml.Node) *yaml.Node {
	n := &yaml.Node{Kind: yaml.SequenceNode}
	for _, v := range values {
		n.Content = append(n.Content, write(v))
	}
	return n
}

// flow puts a node on one line.
func flow(n *yaml.Node) *yaml.Node {
	n.Style = yaml.FlowStyle
	return n
}

// text builds a scalar that reads back as the same string.
func text(s string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: strings.ToValidUTF8(s, "\uFFFD")}
	_, isBoolean := booleans[s]
	if isBoolean || s == "<<" || strings.ContainsFunc(s, func(c rune) bool { return !unicode.IsPrint(c) }) {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

// bare builds a number, a boolean or null.
func bare(s string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: s} }

func when(condition bool, n *yaml.Node) *yaml.Node {
	if !condition {
		return nil
	}
	return n
}

func nonEmpty[T ~string](s T) *yaml.Node { return when(s != "", text(string(s))) }

func flag(set bool) *yaml.Node { return when(set, bare("true")) }

// short is a duration without its trailing zero units: 10m, not 10m0s.
func short(d time.Duration) string {
	s := d.String()
	if strings.HasSuffix(s, "m0s") {
		s = strings.TrimSuffix(s, "0s")
	}
	if strings.HasSuffix(s, "h0m") {
		s = strings.TrimSuffix(s, "0m")
	}
	return s
}

func valueNode(value any) *yaml.Node {
	switch v := value.(type) {
	case map[string]any:
		n := mapping()
		for _, key := range slices.Sorted(maps.Keys(v)) {
			n.Content = append(n.Content, text(key), valueNode(v[key]))
		}
		return n
	case []any:
		return list(v, valueNode)
	case string:
		return text(v)
	default:
		// JSON is also YAML, and what has no JSON form could not have been sent.
		data, _ := json.Marshal(v)
		return bare(string(data))
	}
}

func jsonNode(data json.RawMessage) *yaml.Node {
	var value any
	if utiljson.Unmarshal(data, &value) != nil {
		return nonEmpty(string(data))
	}
	return valueNode(value)
}

func objectsNode(objects []Object) *yaml.Node {
	n := list(objects, func(o Object) *yaml.Node { return valueNode(o.Object) })
	if len(objects) == 1 {
		return n.Content[0]
	}
	return n
}

func targetNode(t Target, more ...any) *yaml.Node {
	fields := []any{"apiVersion", nonEmpty(t.APIVersion), "kind", text(t.Kind), "namespace", nonEmpty(t.Namespace), "name", text(t.Name)}
	return flow(mapping(append(fields, more...)...))
}

func stepNode(s Step) *yaml.Node {
	return mapping(s.Verb, argumentNode(s), "refused", nonEmpty(s.Refused), "optional", flag(s.Optional && s.Refused == ""), "unusual", flag(s.Unusual))
}

func argumentNode(s Step) *yaml.Node {
	switch s.Verb {
	case Apply, Install, Assert, Await:
		return objectsNode(s.Objects)
	case Consistently:
		return mapping("for", text(short(s.Duration)), "object", objectsNode(s.Objects))
	case Patch:
		form := "merge"
		for name, patchType := range patchTypes {
			if patchType == s.PatchType {
				form = name
			}
		}
		return targetNode(s.Target, "subresource", nonEmpty(s.Subresource), form, jsonNode(s.Patch))
	case Delete:
		return targetNode(s.Target, "propagation", when(s.Propagation != metav1.DeletePropagationBackground, nonEmpty(s.Propagation)))
	case Absent:
		return targetNode(s.Target)
	case Workload:
		return targetNode(s.Target, "outcome", nonEmpty(s.Outcome))
	case Wait:
		return text(short(s.Duration))
	case CallRemote:
		return requestNode(s.Request)
	case Tamper:
		return flow(mapping("do", nonEmpty(s.Deed), "pick", when(s.Pick > 1, bare(strconv.Itoa(s.Pick)))))
	case Alongside:
		return mapping("name", text(s.Actor), "steps", list(s.Steps, stepNode))
	case Restart, Upgrade, Uninstall:
		if s.Operator.Name != "" {
			return text(s.Operator.String())
		}
	case Settle, Timer:
	}
	return flow(mapping())
}

func requestNode(r Request) *yaml.Node {
	headers := map[string]any{}
	for name, value := range r.Headers {
		headers[name] = value
	}
	return mapping("method", text(r.Method), "url", text(r.URL), "headers", when(len(headers) > 0, valueNode(headers)), "body", jsonNode(r.Body))
}

func operatorNode(o Operator) *yaml.Node {
	if o.ServiceAccount == "" && !o.LeaderElection {
		return text(o.String())
	}
	return mapping("name", text(o.String()), "serviceAccount", nonEmpty(o.ServiceAccount), "leaderElection", flag(o.LeaderElection))
}

func departureNode(d Departure) *yaml.Node {
	length := when(d.For > 0, text(short(d.For)))
	switch {
	case d.Fault != "":
		return flow(mapping("fault", nonEmpty(d.Fault), "as", nonEmpty(d.As), "at", moveNode(&d.At), "for", length))
	case d.Hold != nil:
		return flow(mapping("hold", moveNode(d.Hold), "until", moveNode(d.Until), "for", length))
	case d.Early != nil:
		return flow(mapping("early", moveNode(d.Early), "after", moveNode(d.After)))
	default:
		return flow(mapping("lag", text(short(d.Lag))))
	}
}

func moveNode(m *Move) *yaml.Node {
	if m == nil {
		return nil
	}
	return mapping("actor", nonEmpty(m.Actor), "action", nonEmpty(m.Action), "nth", when(m.Nth > 0, bare(strconv.Itoa(m.Nth))))
}
