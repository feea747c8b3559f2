package scenarios

import (
	"encoding/json"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconsim/reconsim/fakeremote"
	"github.com/reconsim/reconsim/internal/play/fakes"
	"github.com/reconsim/reconsim/internal/remote/incluster"
)

func (r *reader) remotes(n *yaml.Node, earlier []Remote) []Remote {
	served := map[string]bool{}
	for _, remote := range earlier {
		for _, host := range remote.Hosts {
			served[host] = true
		}
	}
	return each(n, func(n *yaml.Node) Remote {
		before := r.count
		remote := Remote{Pos: r.pos(n)}
		hosts := r.backend(n, &remote)
		for _, n := range hosts {
			host := r.text(n, "a host")
			if _, inCluster := incluster.Parse(host); !inCluster && strings.ContainsAny(host, "/ ") {
				r.fail(n, "a host has no scheme or path, as in api.example.com, unlike %q; one in the cluster is service/NAMESPACE/NAME or pod/NAMESPACE/NAME", host)
			} else if served[host] {
				r.fail(n, "the host %q already has a remote", host)
			}
			served[host] = true
			remote.Hosts = append(remote.Hosts, host)
		}
		if r.count > before {
			return remote
		}
		if len(remote.Hosts) == 0 {
			r.fail(n, "a remote needs at least one host")
		}
		api := remote.API
		if len(api.Collections) == 0 && remote.Model != nil {
			api.Collections = []fakeremote.Collection{{Name: "any", Path: "/any"}} // The rest must still be valid.
		}
		if err := api.Validate(); err != nil && remote.Fake == "" && remote.Server == nil {
			r.fail(n, "%v", err)
		}
		return remote
	})
}

// backend reads what answers for a remote, and returns its hosts.
func (r *reader) backend(n *yaml.Node, remote *Remote) (hosts []*yaml.Node) {
	switch {
	case lookup(n, "fake") != nil:
		c := r.record(n, "a remote with a fake", []string{"fake", "hosts", "operations"})
		remote.Fake, hosts = r.fake(c)
		remote.Model = r.model(c, nil)
		return hosts
	case lookup(n, "server") != nil:
		remote.Server, hosts = r.server(n)
		return hosts
	case lookup(n, "openapi") != nil:
		c := r.record(n, "a remote with a document", openAPIFields)
		if value := c.get("auth"); value != nil {
			r.fill(value, "auth", reflect.ValueOf(&remote.API.Auth).Elem())
		}
		if value := c.get("rateLimit"); value != nil {
			r.fill(value, "rateLimit", reflect.ValueOf(&remote.API.RateLimit).Elem())
		}
		remote.Model = r.model(c, r.openAPI(c))
		return items(c.need("hosts"))
	default:
		c := r.structure(n, "a remote", reflect.ValueOf(&remote.API).Elem(), "hosts", "fake", "server", "openapi", "operations")
		remote.Model = r.model(c, nil)
		return items(c.need("hosts"))
	}
}

// fake reads a remote that ships with reconsim. Its hosts are the service's own,
// unless the scenario lists others.
func (r *reader) fake(c record) (name string, hosts []*yaml.Node) {
	name = oneOf(r, c.need("fake"), "fake", fakes.Names())
	if listed := c.get("hosts"); listed != nil {
		return name, items(listed)
	}
	for _, host := range fakes.Hosts(name) {
		hosts = append(hosts, &yaml.Node{Kind: yaml.ScalarNode, Value: host, Line: c.node.Line})
	}
	return name, hosts
}

// jsonFields returns a struct's fields with their names in JSON.
func jsonFields(t reflect.Type) (names []string, fields []reflect.StructField) {
	for field := range t.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			names, fields = append(names, name), append(fields, field)
		}
	}
	return names, fields
}

// structure fills a struct by its JSON tags, which stay the one definition of a
// remote's fields, and gives each mistake its own line.
func (r *reader) structure(n *yaml.Node, what string, out reflect.Value, extra ...string) record {
	names, fields := jsonFields(out.Type())
	c := r.record(n, what, append(extra, names...))
	for i, name := range names {
		if value := c.get(name); value != nil {
			r.fill(value, name, out.FieldByIndex(fields[i].Index))
		}
	}
	return c
}

func (r *reader) fill(n *yaml.Node, what string, out reflect.Value) {
	switch {
	case out.Type() == reflect.TypeFor[metav1.Duration]():
		out.Set(reflect.ValueOf(metav1.Duration{Duration: r.duration(n, what)}))
	case out.Kind() == reflect.Pointer:
		out.Set(reflect.New(out.Type().Elem()))
		r.fill(n, what, out.Elem())
	case out.Kind() == reflect.Struct:
		r.structure(n, what, out)
	case out.Kind() == reflect.Slice && out.Type() != reflect.TypeFor[json.RawMessage]():
		for _, item := range items(n) {
			element := reflect.New(out.Type().Elem()).Elem()
			r.fill(item, what, element)
			out.Set(reflect.Append(out, element))
		}
	case out.Kind() == reflect.String:
		out.SetString(r.text(n, what))
	default:
		if json.Unmarshal(r.json(n), out.Addr().Interface()) != nil {
			r.fail(n, "%s must be of type %s, not %s", what, out.Kind(), shown(n))
		}
	}
}
