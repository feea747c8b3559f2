package engine

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// isRemoteResource reports whether an assertion is about what a remote holds.
func isRemoteResource(apiVersion, kind string) bool {
	return apiVersion == "reconsim/v1" && kind == "RemoteResource"
}

// isAboutRemotes reports whether a step only looks at an object, and that is in a remote.
func isAboutRemotes(step scenarios.Step, o scenarios.Object) bool {
	return slices.Contains([]scenarios.Verb{scenarios.Assert, scenarios.Await, scenarios.Consistently}, step.Verb) && isRemoteResource(o.GetAPIVersion(), o.GetKind())
}

// checkRemoteResource refuses a field that no resource has, since it could not be compared.
func checkRemoteResource(o scenarios.Object) error {
	for _, field := range slices.Sorted(maps.Keys(o.Object)) {
		if !slices.Contains([]string{"apiVersion", "kind", "metadata", "fields"}, field) {
			return fmt.Errorf("a RemoteResource has no field %q; what the remote holds goes under \"fields\"", field)
		}
	}
	return nil
}

// named returns what the remotes hold under a name, with or without its host. * is any text.
func (r *remotes) named(pattern string) (names []string, contents map[string]map[string]any) {
	r.takeInventories()
	r.recorder.Update(func(t *trace.Trace) { contents = t.Contents(t.Last()) })
	matcher := regexp.MustCompile(`^(\S+: )?` + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, `.*`) + `$`)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(contents)), func(name string) bool { return !matcher.MatchString(name) }), contents
}

// match demands that a resource with the partial one's name has its fields.
func (r *remotes) match(partial scenarios.Object) error {
	names, contents := r.named(partial.GetName())
	problem := "no remote holds " + partial.GetName()
	for _, name := range names {
		want := partial.Object["fields"]
		if want == nil {
			return nil
		}
		if problem = objects.Mismatch("fields", want, contents[name]); problem == "" {
			return nil
		}
		problem = name + ": " + problem
	}
	return &verdict{text: problem}
}

func (r *remotes) absent(pattern string) error {
	if names, _ := r.named(pattern); len(names) > 0 {
		return &verdict{text: names[0] + " exists"}
	}
	return nil
}

// editCount grows whenever the fields of a resource change.
func (r *remotes) editCount() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.edits
}
