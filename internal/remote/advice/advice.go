// Package advice lists the calls that no remote answered, and drafts the remotes that would.
package advice

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/reconsim/reconsim/internal/output/explain"
	"github.com/reconsim/reconsim/internal/play/fakes"
	"github.com/reconsim/reconsim/internal/play/lack"
	"github.com/reconsim/reconsim/internal/remote/incluster"
	"github.com/reconsim/reconsim/internal/remote/unmodelled"
	"github.com/reconsim/reconsim/sim/trace"
)

// Needs is what operators have asked of remotes in vain, over any number of runs.
type Needs struct {
	calls []call
	// gaps are what remotes that exist have lacked.
	gaps []lack.Lack
}

// call is a request to a host that no remote has.
type call struct {
	// remote is the host as a remote would list it.
	host, remote, method, path string
}

// maxCalls is how many calls are listed for a host.
const maxCalls = 20

// Add notes what a run lacked. t may be nil.
func (n *Needs) Add(t *trace.Trace, lacks []lack.Lack) {
	hosts := map[string]bool{}
	for _, l := range lacks {
		hosts[l.Name] = hosts[l.Name] || l.Kind == lack.Host
		if (l.Kind == lack.Operation || l.Kind == lack.Resource) && !slices.Contains(n.gaps, l) {
			n.gaps = append(n.gaps, l)
		}
	}
	if t == nil {
		return
	}
	names := map[string]string{}
	for _, s := range t.Steps {
		if s.Kind != trace.Remote || s.Role != trace.Operator || s.Call.Verb == http.MethodConnect {
			continue
		}
		if u, err := url.Parse(s.Call.URL); err == nil && hosts[u.Host] {
			if names[u.Host] == "" {
				names[u.Host] = remoteHost(t, u.Hostname())
			}
			if c := (call{u.Host, names[u.Host], s.Call.Verb, unmodelled.Generalize(u)}); !slices.Contains(n.calls, c) {
				n.calls = append(n.calls, c)
			}
		}
	}
}

// remoteHost returns the Service or the Pod that has a host name, or else that name.
func remoteHost(t *trace.Trace, host string) string {
	for _, c := range t.Changes {
		if pattern := incluster.PatternOf(c.Object(), host); pattern != "" {
			return pattern
		}
	}
	return host
}

// String returns the calls and the YAML to start from, or "".
func (n *Needs) String() string {
	var b strings.Builder
	calls := slices.SortedFunc(slices.Values(n.calls), func(a, b call) int {
		return cmp.Or(cmp.Compare(a.host, b.host), cmp.Compare(a.path, b.path), cmp.Compare(a.method, b.method))
	})
	if len(calls) > 0 {
		b.WriteString("\nThe operator called hosts that no remote has:\n")
		listCalls(&b, calls)
		b.WriteString("\nSave these lines in a file, complete them, and name it with --with:\n\nremotes:\n")
		draftRemotes(&b, calls)
	}
	n.draftGaps(&b, lack.Operation, "A remote does not model these calls. Say what each answers, beside the remote's hosts:", "operations", func(l lack.Lack) string {
		method, address, _ := strings.Cut(l.Name, " ")
		address, why, _ := strings.Cut(address, " ")
		return fmt.Sprintf("- {call: %s, status: 200, body: {}} # %s", quote(method+" "+pathIn(address)), strings.Trim(why, "()"))
	})
	n.draftGaps(&b, lack.Resource, "The operator expects these to exist. Give each its fields, beside the remote's hosts:", "holds", func(l lack.Lack) string {
		path, name, isNamed := strings.Cut(pathIn(l.Name), " with the name ")
		if isNamed {
			return fmt.Sprintf("%s: {name: %s}", quote(path), name)
		}
		return quote(path) + ": {}"
	})
	return b.String()
}

func pathIn(address string) string {
	_, path, _ := strings.Cut(address, "/")
	return "/" + path
}

func (n *Needs) draftGaps(b *strings.Builder, kind lack.Kind, heading, field string, line func(lack.Lack) string) {
	var lines []string
	for _, l := range n.gaps {
		if l.Kind == kind {
			lines = append(lines, "      "+explain.Plain(line(l))+"\n")
		}
	}
	if slices.Sort(lines); len(lines) > 0 {
		fmt.Fprintf(b, "\n%s\n\n    %s:\n%s", heading, field, strings.Join(slices.Compact(lines), ""))
	}
}

func listCalls(b *strings.Builder, calls []call) {
	listed := map[string]int{}
	for _, c := range calls {
		switch listed[c.host]++; {
		case listed[c.host] == 1:
			fmt.Fprintf(b, "  %s\n", explain.Plain(c.host))
			fallthrough
		case listed[c.host] <= maxCalls:
			fmt.Fprintf(b, "    %s\n", explain.Plain(c.method+" "+c.path))
		case listed[c.host] == maxCalls+1:
			b.WriteString("    and more\n")
		}
	}
}

func draftRemotes(b *strings.Builder, calls []call) {
	var done []string
	for _, c := range calls {
		names := fakes.Names()
		fake := slices.IndexFunc(names, func(name string) bool { return slices.Contains(fakes.Hosts(name), c.remote) })
		switch {
		case slices.Contains(done, c.remote):
		case fake >= 0:
			fmt.Fprintf(b, "  - {fake: %s}\n", names[fake])
			done = append(done, fakes.Hosts(names[fake])...)
		default:
			fmt.Fprintf(b, "  - hosts: [%s]\n    # openapi: openapi.yaml # With the API's document, most calls need no line below.\n    operations:\n", quote(c.remote))
			var lines []string
			for _, other := range calls {
				if line := fmt.Sprintf("      - {call: %s, status: 200, body: {}}\n", quote(other.method+" "+other.path)); other.remote == c.remote && !slices.Contains(lines, line) {
					lines = append(lines, line)
				}
			}
			b.WriteString(strings.Join(lines[:min(len(lines), maxCalls)], ""))
			done = append(done, c.remote)
		}
	}
}

// quote returns text as YAML takes it between brackets.
func quote(text string) string {
	data, _ := yaml.Marshal(struct { // Text always encodes.
		A []string `yaml:"a,flow"`
	}{[]string{text}})
	return strings.TrimSuffix(strings.TrimPrefix(string(data), "a: ["), "]\n")
}
