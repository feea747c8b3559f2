package scenarios

import (
	"cmp"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconsim/reconsim/internal/play/faults"
)

// described is the most objects that a step's line names.
const described = 3

// String returns "Kind namespace/name", or "Kind name" without a namespace.
func (t Target) String() string {
	if t.Namespace == "" {
		return t.Kind + " " + t.Name
	}
	return t.Kind + " " + t.Namespace + "/" + t.Name
}

// Target names the object. One with only a generateName is named by that prefix.
func (o Object) Target() Target {
	return Target{o.GetAPIVersion(), o.GetKind(), o.GetNamespace(), cmp.Or(o.GetName(), o.GetGenerateName()+"*")}
}

// String describes the step in one line, such as "apply Widget default/a". It
// never shows the content of an object or a request.
func (s Step) String() string { return strings.TrimSpace(string(s.Verb) + " " + s.subject()) }

func (s Step) subject() string {
	switch s.Verb {
	case Apply, Install, Assert, Await:
		return describeObjects(s.Objects)
	case Consistently:
		return describeObjects(s.Objects) + " for " + short(s.Duration)
	case Patch, Absent:
		target := s.Target
		if s.Subresource != "" {
			target.Kind += "/" + s.Subresource
		}
		return target.String()
	case Delete:
		if s.Propagation == "" || s.Propagation == metav1.DeletePropagationBackground {
			return s.Target.String()
		}
		return fmt.Sprintf("%s (%s)", s.Target, s.Propagation)
	case Workload:
		return fmt.Sprintf("%s: %s", s.Target, s.Outcome)
	case Wait:
		return short(s.Duration)
	case Restart, Upgrade, Uninstall:
		return s.Operator.String()
	case CallRemote:
		address, _, _ := strings.Cut(s.Request.URL, "?")
		return s.Request.Method + " " + strings.TrimPrefix(strings.TrimPrefix(address, "https://"), "http://")
	case Tamper:
		return "(" + string(s.Deed) + ")"
	case Alongside:
		return s.Actor
	default:
		return ""
	}
}

func describeObjects(objects []Object) string {
	var all []string
	for _, o := range objects[:min(len(objects), described)] {
		all = append(all, o.Target().String())
	}
	if more := len(objects) - described; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(all, ", "), more)
	}
	return strings.Join(all, ", ")
}

// String describes the move, such as `the 2nd "list Widget" by widgets/widget`.
func (m Move) String() string {
	s := fmt.Sprintf("%q", m.Action)
	switch {
	case m.Action == "":
		s = "the " + ordinal(max(m.Nth, 1)) + " move"
	case m.Nth > 1:
		s = "the " + ordinal(m.Nth) + " " + s
	}
	if m.Actor != "" {
		s += " by " + m.Actor
	}
	return s
}

func ordinal(n int) string {
	suffix := "th"
	if last := n % 10; last >= 1 && last <= 3 && n%100/10 != 1 {
		suffix = []string{"st", "nd", "rd"}[last-1]
	}
	return fmt.Sprintf("%d%s", n, suffix)
}

// String describes the departure in one line of English.
func (d Departure) String() string {
	switch {
	case d.Fault != "":
		return d.describeFault()
	case d.Hold != nil && d.Until != nil:
		return fmt.Sprintf("%s is held back until %s", d.Hold, d.Until)
	case d.Hold != nil && d.For > 0:
		return fmt.Sprintf("%s is held back for %s", d.Hold, short(d.For))
	case d.Hold != nil:
		return fmt.Sprintf("%s is held back until nothing else can move", d.Hold)
	case d.Early != nil && d.After != nil:
		return fmt.Sprintf("%s comes right after %s", d.Early, d.After)
	case d.Early != nil:
		return fmt.Sprintf("%s does not wait for things to settle", d.Early)
	default:
		return "every watch event arrives " + short(d.Lag) + " late"
	}
}

func (d Departure) describeFault() string {
	length := ""
	if d.For > 0 {
		length = short(d.For)
	}
	return faults.Named(d.Fault).Describe(string(d.As), d.At.String(), length)
}
