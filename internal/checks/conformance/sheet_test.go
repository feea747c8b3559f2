package conformance

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"
)

// A sheet is a file of small writes to built-in kinds, each followed by what a
// real server said to it: the fields that it filled in, or why it refused.
// docs/conformance.md describes the format.
type sheet []*entry

// An entry is one line of a sheet, with its answer.
type entry struct {
	line int
	text string
	// verb is empty for a comment.
	verb, subresource, argument string
	answer                      []string
}

func loadSheet(file string) (s sheet, _ error) {
	data, err := os.ReadFile(file)
	for i, line := range strings.Split(strings.TrimSuffix(string(data), "\n"), "\n") {
		if answer, ok := strings.CutPrefix(line, "  "); ok && len(s) > 0 {
			s[len(s)-1].answer = append(s[len(s)-1].answer, answer)
			continue
		}
		e := &entry{line: i + 1, text: line}
		if !strings.HasPrefix(line, "#") {
			e.verb, e.argument, _ = strings.Cut(line, " ")
			e.verb, e.subresource, _ = strings.Cut(e.verb, "/")
		}
		s = append(s, e)
	}
	return s, err
}

func (s sheet) String() string {
	var out strings.Builder
	for _, e := range s {
		fmt.Fprintln(&out, strings.Join(append([]string{e.text}, e.answer...), "\n  "))
	}
	return out.String()
}

// A writer plays a sheet against one server.
type writer struct {
	target    Target
	namespace string
	// collection is the path to write to, and focus the field that arguments are merged into.
	collection, focus string
	base, last        any
	// usual is what the server filled into the base, which later answers leave out.
	usual []string
}

func newWriter(ctx context.Context, t Target, namespace string) (*writer, error) {
	_, err := t.send(ctx, request{method: http.MethodPost, path: "/api/v1/namespaces", body: object{"metadata": object{"name": namespace}}})
	return &writer{target: t, namespace: namespace}, err
}

// value decodes an entry's argument.
func (w *writer) value(e *entry) (any, error) {
	text := regexp.MustCompile(`\$x(\d+)`).ReplaceAllStringFunc(strings.ReplaceAll(e.argument, "${ns}", w.namespace), func(match string) string {
		length, _ := strconv.Atoi(match[2:])
		return strings.Repeat("x", length)
	})
	data, err := yaml.YAMLToJSONStrict([]byte(text))
	return decode(data), err
}

// do carries out an entry, and returns the server's answer if it makes a request.
func (w *writer) do(ctx context.Context, e *entry) ([]string, error) {
	value, err := w.value(e)
	switch {
	case e.verb == "" || err != nil:
		return nil, err
	case e.verb == "path":
		w.collection = fmt.Sprint(value)
		return nil, nil
	case e.verb == "at":
		w.focus = e.argument
		return nil, nil
	case e.verb == "base":
		w.base, w.focus, w.usual = value, "", nil
		answer, err := w.write(ctx, e, value, false)
		w.usual = answer[min(1, len(answer)):]
		return answer, err
	case e.verb == "create" || e.verb == "update":
		return w.write(ctx, e, value, false)
	}
	return nil, fmt.Errorf("unknown verb %q", e.verb)
}

func (w *writer) write(ctx context.Context, e *entry, value any, dryRun bool) ([]string, error) {
	r := request{method: http.MethodPost, path: w.collection}
	switch e.verb {
	case "update":
		r.method, r.body = http.MethodPut, mergedAt(w.last, w.focus, value)
		r.path = strings.TrimSuffix(r.path+"/"+digText(w.last, "metadata.name")+"/"+e.subresource, "/")
	case "create":
		value = mergedAt(w.base, w.focus, value)
		fallthrough
	default:
		r.body = merged(object{"metadata": object{"name": fmt.Sprintf("line-%d", e.line)}}, value)
	}
	if dryRun {
		r.path += "?dryRun=All"
	}
	reply, err := w.target.send(ctx, r)
	if err != nil {
		return nil, err
	}
	lines := refusal(reply["body"])
	if dig(reply, "body.kind") != "Status" {
		lines = slices.DeleteFunc(filledIn(r.body, reply["body"]), func(line string) bool { return slices.Contains(w.usual, line) })
		if !dryRun {
			w.last = reply["body"]
		}
	}
	for i := range lines {
		lines[i] = reword(madeUpName.ReplaceAllString(uidPattern.ReplaceAllString(lines[i], "<uid>"), "<name>"))
	}
	slices.Sort(lines)
	return append([]string{fmt.Sprint(reply["code"])}, slices.Compact(lines)...), nil
}

var madeUpName = regexp.MustCompile(`line-\d+`)

// mergedAt applies a merge patch at a dotted path, leaving base as it is.
func mergedAt(base any, path string, patch any) any {
	if path == "" {
		return merged(base, patch)
	}
	step, rest, _ := strings.Cut(path, ".")
	if i, err := strconv.Atoi(step); err == nil {
		items := slices.Clone(asList(base))
		items[i] = mergedAt(items[i], rest, patch)
		return items
	}
	fields := merged(base, object{}).(object)
	fields[step] = mergedAt(fields[step], rest, patch)
	return fields
}

// compound matches a struct, list or map that a message quotes. A real server prints its internal types there.
var compound = regexp.MustCompile(`^(\w+ value: )(?:[{\[].*[}\]]|null)(: |$)`)

// refusal gives each cause of an error, without the diff that a real server adds to some.
func refusal(status any) (lines []string) {
	for _, cause := range digList(status, "details.causes") {
		message, _, _ := strings.Cut(digText(cause, "message"), "\n")
		lines = append(lines, digText(cause, "field")+": "+compound.ReplaceAllString(message, "$1…$2"))
	}
	if lines == nil {
		return []string{digText(status, "message")}
	}
	return lines
}

var (
	// allocated matches the fields whose values differ between servers.
	allocated = regexp.MustCompile(`clusterIP|odePort$|Time$`)
	// unremarkable matches the fields that other cases cover.
	unremarkable = regexp.MustCompile(`^(apiVersion|kind|metadata\.(namespace|uid|resourceVersion|creationTimestamp|managedFields))\b`)
)

// filledIn lists the fields in which a reply differs from what was sent.
func filledIn(sent, reply any) (lines []string) {
	before, after := object{}, object{}
	flatten("", sent, before)
	flatten("", reply, after)
	paths := maps.Clone(before)
	maps.Copy(paths, after)
	for path := range paths {
		text := encode(after[path])
		switch {
		case text == encode(before[path]) || unremarkable.MatchString(path):
			continue
		case after[path] == nil:
			text = "dropped"
		case allocated.MatchString(path):
			text = "set"
		}
		lines = append(lines, path+": "+text)
	}
	return lines
}

func flatten(path string, value any, into object) {
	switch v := value.(type) {
	case object:
		for key := range v {
			flatten(strings.TrimPrefix(path+"."+key, "."), v[key], into)
		}
	case []any:
		for i := range v {
			flatten(fmt.Sprintf("%s[%d]", path, i), v[i], into)
		}
	default:
		into[path] = value
	}
}
