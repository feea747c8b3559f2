package lineage

import (
	"encoding/json"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/reconsim/reconsim/sim/trace"
)

// Resource is something that a remote holds.
type Resource struct {
	// Name is as in a trace: "host: name".
	Name  string
	Maker *trace.Step
	// URL is where a REST API would have it, or nil if the calls do not show that.
	URL *url.URL
	// Content is what the latest write, Writer, left in it. It is nil if that is not known.
	Content map[string]any
	Writer  *trace.Step
	// told is true if the remote says what it holds, so that the calls need not show it.
	told bool
}

// Host returns the host at which the resource was made.
func (r *Resource) Host() string {
	host, _, _ := strings.Cut(r.Name, ": ")
	return host
}

// Resources returns what the remotes held after a step, in the order in which it was made.
func (h *History) Resources(step int) (held []*Resource) {
	for _, s := range h.Trace.Steps[:step+1] {
		if len(s.Removed) > 0 {
			held = slices.DeleteFunc(held, func(r *Resource) bool { return slices.Contains(s.Removed, r.Name) })
		}
		for _, name := range s.Made {
			r := &Resource{Name: name, Maker: s}
			if held = append(held, r); s.Kind == trace.Remote && len(s.Made) == 1 {
				if r.URL = locate(name, s.Call); r.URL != nil {
					r.take(s)
				}
			}
		}
		turnedDown := s.Call != nil && s.Call.Code/100 == 4
		if s.Kind == trace.Remote && len(s.Made) == 0 && IsWrite(s) && s.Call.Verb != http.MethodDelete && !turnedDown {
			noteWrite(held, s)
		}
		for _, content := range s.Written {
			// What is written is most often new.
			for _, r := range slices.Backward(held) {
				if r.Name == content.Name {
					r.Content, r.Writer, r.told = content.Decode(), s, true
					break
				}
			}
		}
	}
	return held
}

// noteWrite credits a write to the resource at its URL. If there is none, it may have changed any.
func noteWrite(held []*Resource, write *trace.Step) {
	target, err := url.Parse(write.Call.URL)
	if err != nil {
		return
	}
	var repeated struct{ ID json.RawMessage }
	if json.Unmarshal(write.Call.Reply, &repeated) == nil && repeated.ID != nil && write.Call.Verb == http.MethodPost {
		target.Path = path.Join(target.Path, strings.Trim(string(repeated.ID), `"`)) // A create that found its own work.
	}
	ofHost := slices.DeleteFunc(slices.Clone(held), func(r *Resource) bool { return r.URL == nil || r.URL.Host != target.Host })
	if at := slices.IndexFunc(ofHost, func(r *Resource) bool { return r.URL.Path == target.Path }); at >= 0 {
		ofHost[at].take(write)
		return
	}
	for _, r := range ofHost {
		if !r.told {
			r.Content = nil
		}
	}
}

// locate works out where a call has put a resource.
func locate(name string, call *trace.Call) *url.URL {
	target, err := url.Parse(call.URL)
	if err != nil {
		return nil
	}
	target.RawQuery = ""
	var made struct{ ID json.RawMessage }
	switch _, own, _ := strings.Cut(name, ": "); {
	case strings.HasPrefix(own, "/"):
		target, _ = target.Parse(own) // On failure it is nil.
	case call.Verb == http.MethodPut:
	case json.Unmarshal(call.Reply, &made) == nil && made.ID != nil:
		target.Path = path.Join(target.Path, strings.Trim(string(made.ID), `"`))
	default:
		return nil
	}
	return target
}

// take notes a write. A reply shows the whole resource; without one, a PUT's request does.
func (r *Resource) take(write *trace.Step) {
	if r.Writer = write; r.told {
		return
	}
	r.Content = nil
	body := write.Call.Reply
	if len(body) == 0 && write.Call.Verb == http.MethodPut {
		body = write.Call.Request
	}
	if write.Error == "" && write.Fault == "" && write.Call.Code != 0 && utiljson.Unmarshal(body, &r.Content) != nil {
		r.Content = nil
	}
}

// IsWrite reports whether a step asks an API server or a remote for a change.
func IsWrite(s *trace.Step) bool {
	return s.Call != nil && s.Kind != trace.Webhook && !slices.Contains([]string{"get", "list", "watch", http.MethodGet, http.MethodHead}, s.Call.Verb)
}

// Refused reports whether a call was turned down for what it asked. An answer that says
// only that something is missing, is there already or is busy is no refusal.
func Refused(s *trace.Step) bool {
	passing := []int{http.StatusNotFound, http.StatusRequestTimeout, http.StatusConflict, http.StatusGone, http.StatusPreconditionFailed,
		http.StatusLocked, http.StatusTooEarly, http.StatusTooManyRequests}
	return s.Call != nil && s.Call.Code/100 == 4 && !slices.Contains(passing, s.Call.Code)
}
