package scenarios

import (
	"encoding/json"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func (r *reader) remotes(n *yaml.Node) []Remote {
	served := map[string]bool{}
	return each(n, func(n *yaml.Node) Remote {
		before := r.count
		remote := Remote{Pos: r.pos(n)}
		c := r.structure(n, "a remote", reflect.ValueOf(&remote.API).Elem(), "hosts")
		remote.Hosts = each(c.need("hosts"), func(n *yaml.Node) string {
			host := r.text(n, "a host")
			if strings.ContainsAny(host, "/ ") {
				r.fail(n, "a host has no scheme or path, as in api.example.com, unlike %q", host)
			} else if served[host] {
				r.fail(n, "the host %q already has a remote", host)
			}
			served[host] = true
			return host
		})
		if r.count > before {
			return remote
		}
		if len(remote.Hosts) == 0 {
			r.fail(n, "a remote needs at least one host")
		}
		if err := remote.API.Validate(); err != nil {
			r.fail(n, "%v", err)
		}
		return remote
	})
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
