//go:build realcluster

package conformance

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/reconsim/reconsim/internal/cluster/realcluster"
)

var serverOnly = realcluster.Options{NoControllers: true, ServerFlags: map[string]string{"service-cluster-ip-range": "10.96.0.0/16"}}

// TestRealContent checks the sheets against a real server, or records its answers.
func TestRealContent(t *testing.T) {
	target := genuine(t, serverOnly)
	eachSheet(t, func(t *testing.T, file, namespace string, s sheet) {
		playSheet(t, target, file, namespace, s, *record)
		if *record {
			if err := os.WriteFile(file, []byte(s.String()), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	})
}

// TestMangledContent spoils each accepted write of the sheets, one field at a time, and
// sends it to both servers as a dry run: a create both as itself and as an update.
// They must agree on whether it is accepted, and then on what is filled in.
func TestMangledContent(t *testing.T) {
	target, simulation := genuine(t, serverOnly), bare()
	var sent, refused, reworded int
	eachSheet(t, func(t *testing.T, file, namespace string, s sheet) {
		must := func(err error) {
			if err != nil {
				t.Fatal(err)
			}
		}
		var sides [2]*writer
		for i, side := range []Target{target, simulation} {
			w, err := newWriter(t.Context(), side, namespace)
			must(err)
			sides[i] = w
		}
		try := func(e entry) {
			// Of a policy, only the expressions are checked.
			if strings.HasSuffix(sides[0].collection, "/validatingadmissionpolicies") {
				return
			}
			value, err := sides[0].value(&e)
			must(err)
			for _, spoilt := range mangle(value, e.verb == "update") {
				want, err := sides[0].write(t.Context(), &e, spoilt.whole, true)
				must(err)
				got, err := sides[1].write(t.Context(), &e, spoilt.whole, true)
				must(err)
				accepted := strings.HasPrefix(want[0], "2")
				if sent++; !accepted {
					refused++
				}
				report := t.Errorf
				if !accepted && !strings.HasPrefix(got[0], "2") && !slices.Equal(want, got) {
					report, reworded = t.Logf, reworded+1
				}
				if !slices.Equal(want, got) {
					report("%s:%d: %s with %s%s", file, e.line, e.verb, spoilt.how, contrast(want, got))
				}
			}
		}
		for _, e := range s {
			accepted := len(e.answer) > 0 && strings.HasPrefix(e.answer[0], "2")
			if accepted {
				try(*e)
			}
			for _, w := range sides {
				_, err := w.do(t.Context(), e)
				must(err)
			}
			if accepted && e.verb != "update" {
				try(entry{line: e.line, verb: "update", argument: e.argument})
			}
		}
	})
	t.Logf("%d writes, of which the real server refused %d; both refused %d in different words", sent, refused, reworded)
}

type mangled struct {
	whole any
	how   string
}

// mangle returns copies of a value in which one field is missing or has another value. Names stay as they are in an update.
func mangle(value any, update bool) (all []mangled) {
	var others []any
	switch v := value.(type) {
	case string:
		others = []any{"", "other", "Bad_ !", "../a", strings.Repeat("x", 64)}
	case json.Number:
		others = []any{-1, 0, 2, 70000}
	case bool:
		others = []any{!v}
	case []any:
		others = []any{[]any{}, slices.Concat(v, v)}
		for i := range v {
			for _, inner := range mangle(v[i], update) {
				all = append(all, mangled{slices.Concat(v[:i], []any{inner.whole}, v[i+1:]), "[" + encode(i) + "]" + inner.how})
			}
		}
	case object:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			// In a dry run, a real server accepts a node port that is out of range.
			if update && key == "metadata" || key == "nodePort" {
				continue
			}
			for _, inner := range append(mangle(v[key], update), mangled{nil, " left out"}) {
				changed := maps.Clone(v)
				changed[key] = inner.whole
				all = append(all, mangled{changed, "." + key + inner.how})
			}
		}
	}
	for _, other := range others {
		all = append(all, mangled{other, " = " + encode(other)})
	}
	return all
}
