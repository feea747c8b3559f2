package conformance

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/rand"
)

var placeholder = regexp.MustCompile(`\$\{([^}]+)\}`)

// Play runs c against t and returns the first disagreement.
func Play(ctx context.Context, t Target, c *Case) error { return play(ctx, t, c, false) }

// Record runs c against t and stores the replies in c as what to expect.
func Record(ctx context.Context, t Target, c *Case) error { return play(ctx, t, c, true) }

// A player is one execution of one case.
type player struct {
	target    Target
	recording bool
	id        string
	vars      object
	uids      uidNames
	// last holds the latest sighting of each UID.
	last map[string]sighting
	// firstStep names the request that first returned each resourceVersion.
	firstStep map[string]string
	watches   map[string]*stream
	// unknown collects the placeholders that had no value.
	unknown []error
}

type sighting struct{ version, deletedAt string }

func play(ctx context.Context, t Target, c *Case, recording bool) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	id := "x" + rand.String(10)
	p := &player{
		target: t, recording: recording, id: id,
		vars: object{
			"id": id, "ns": "ns-" + id, "group": id + ".example.com",
			"hookURL": t.Hooks.URL, "downURL": t.Hooks.DownURL, "hookCA": base64.StdEncoding.EncodeToString(t.Hooks.CA),
		},
		uids: uidNames{}, last: map[string]sighting{}, firstStep: map[string]string{}, watches: map[string]*stream{},
	}
	for i := range c.Steps {
		step := &c.Steps[i]
		view, err := p.do(ctx, i, step)
		if err = cmp.Or(errors.Join(p.unknown...), err); err == nil && view != nil {
			err = p.judge(step, view)
		}
		if err != nil {
			return fmt.Errorf("step %d (%s %s): %w", i, cmp.Or(step.Method, step.Do), step.Path, err)
		}
	}
	return nil
}

func (p *player) judge(step *Step, view object) error {
	if step.Only != nil {
		maps.DeleteFunc(view, func(key string, _ any) bool { return !slices.Contains(step.Only, key) })
	}
	text := encode(view)
	for _, name := range []string{"ns", "group", "id"} {
		text = strings.ReplaceAll(text, digText(p.vars, name), "${"+name+"}")
	}
	got, _ := decode([]byte(p.uids.scrub(text))).(object)
	switch {
	case p.recording:
		step.Expect = got
	case step.Expect == nil:
		return errors.New("nothing recorded")
	case reword(encode(got)) != reword(encode(step.Expect)):
		return fmt.Errorf("the reply differs:%s", difference("", step.Expect, got))
	}
	return nil
}

// difference lists the innermost fields in which got is not as wanted.
func difference(path string, want, got any) string {
	if encode(want) == encode(got) {
		return ""
	}
	var out strings.Builder
	wantFields, _ := want.(object)
	gotFields, _ := got.(object)
	if wantFields != nil && gotFields != nil {
		keys := maps.Clone(wantFields)
		maps.Copy(keys, gotFields)
		for _, key := range slices.Sorted(maps.Keys(keys)) {
			out.WriteString(difference(path+"."+key, wantFields[key], gotFields[key]))
		}
	}
	if wantItems, gotItems := asList(want), asList(got); len(wantItems) == len(gotItems) {
		for i := range wantItems {
			out.WriteString(difference(fmt.Sprintf("%s.%d", path, i), wantItems[i], gotItems[i]))
		}
	}
	return cmp.Or(out.String(), fmt.Sprintf("\n  %s\n    want %s\n     got %s", path, encode(want), encode(got)))
}

func (p *player) fillText(text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(match string) string {
		value := dig(p.vars, match[2:len(match)-1])
		if value == nil {
			p.unknown = append(p.unknown, fmt.Errorf("no value for %s", match))
		}
		return fmt.Sprint(value)
	})
}

func (p *player) fill(value any) any {
	switch v := value.(type) {
	case string:
		return p.fillText(v)
	case []any:
		out := make([]any, len(v))
		for i := range v {
			out[i] = p.fill(v[i])
		}
		return out
	case object:
		if from, ok := v["$from"].(string); ok {
			patch, _ := v["$merge"].(object)
			return merged(p.vars[from], p.fill(patch))
		}
		out := object{}
		for key := range v {
			out[key] = p.fill(v[key])
		}
		return out
	}
	return value
}

func (p *player) request(step *Step) request {
	r := request{method: step.Method, path: p.fillText(step.Path), contentType: step.ContentType, body: p.fill(step.Body), headers: map[string]string{}}
	for name, value := range step.Headers {
		r.headers[name] = p.fillText(value)
	}
	return r
}

// do returns what the step saw, or nil if it looks at nothing.
func (p *player) do(ctx context.Context, index int, step *Step) (object, error) {
	switch step.Do {
	case "request", "hold":
		time.Sleep(seconds(step.Seconds))
		reply, err := p.target.send(ctx, p.request(step))
		return p.replyView(index, step, reply), err
	case "wait":
		return p.wait(ctx, index, step)
	case "watch":
		reply, err := p.target.open(ctx, p.request(step)) //nolint:bodyclose // follow or readReply closes it
		if err != nil {
			return nil, err
		}
		if reply.StatusCode != http.StatusOK {
			refusal, err := readReply(reply)
			return p.replyView(index, step, refusal), err
		}
		p.watches[step.ID] = follow(reply.Body)
		return object{"code": http.StatusOK}, nil
	case "collect":
		return p.collect(step)
	case "hook":
		answer, _ := p.fill(step.Answer).(object)
		p.target.Hooks.answer("/"+p.id+"/"+step.Hook, answer)
		return nil, nil
	case "calls":
		return callsView(p.target.Hooks.takeCalls("/" + p.id + "/" + step.Hook)), nil
	}
	return nil, fmt.Errorf("unknown step %q", step.Do)
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

func (p *player) wait(ctx context.Context, index int, step *Step) (object, error) {
	deadline := time.Now().Add(seconds(cmp.Or(step.Timeout, 60)))
	for pause := 50 * time.Millisecond; ; pause = min(pause*3/2, 500*time.Millisecond) {
		reply, err := p.target.send(ctx, p.request(step))
		if err != nil {
			return nil, err
		}
		settled := true
		for path, want := range step.Until {
			settled = settled && encode(dig(reply, path)) == encode(p.fill(want))
		}
		if settled {
			return p.replyView(index, step, reply), nil
		}
		if time.Now().After(deadline) {
			return nil, fmt.Errorf("never settled; last reply: %s", encode(p.replyView(index, step, reply)))
		}
		time.Sleep(pause)
	}
}

func (p *player) replyView(index int, step *Step, reply object) object {
	view := present(object{"code": reply["code"], "warnings": reply["warnings"]})
	if step.ID != "" {
		p.vars[step.ID] = reply["body"]
	}
	body, ok := reply["body"].(object)
	if !ok {
		view["text"] = reply["body"]
		return view
	}
	maps.Copy(view, objectView(body, step.Managers))
	uid := digText(body, "metadata.uid")
	if uid == "" {
		return view
	}
	before, seen := p.last[uid]
	now := sighting{digText(body, "metadata.resourceVersion"), digText(body, "metadata.deletionTimestamp")}
	p.last[uid] = now
	if step.Do != "request" {
		return view
	}
	switch {
	case now.version == "":
		view["rv"] = "none"
	case !seen:
		view["rv"] = "first"
	case before.version == now.version:
		view["rv"] = "same"
	default:
		view["rv"] = "changed"
	}
	p.firstStep[now.version] = cmp.Or(p.firstStep[now.version], fmt.Sprintf("step %d", index))
	if before.deletedAt != "" && now.deletedAt != "" && before.deletedAt != now.deletedAt {
		view["deletionTimestampMoved"] = true
	}
	return view
}

func (p *player) collect(step *Step) (object, error) {
	watch := p.watches[step.Watch]
	if watch == nil {
		return nil, fmt.Errorf("no watch named %q", step.Watch)
	}
	quiet := 2 * time.Second
	if !p.recording {
		quiet = time.Second
		watch.await(len(digList(step.Expect, "events")), 15*time.Second)
	}
	queued, ended := watch.state()
	for before := -1; before != queued; queued, ended = watch.state() {
		before = queued
		time.Sleep(quiet)
	}
	events := []any{}
	for _, event := range watch.take() {
		obj, _ := dig(event, "object").(object)
		view := objectView(obj, false)
		view["type"] = dig(event, "type")
		if view["uid"] != nil {
			view["rv"] = cmp.Or(p.firstStep[digText(obj, "metadata.resourceVersion")], "unseen")
		}
		delete(view, "uid")
		delete(view, "kind")
		events = append(events, view)
	}
	return object{"events": events, "ended": ended}, nil
}

func callsView(requests []any) object {
	brief := func(obj any) any {
		if obj == nil {
			return nil
		}
		return present(object{"finalizers": dig(obj, "metadata.finalizers"), "deleting": dig(obj, "metadata.deletionTimestamp") != nil})
	}
	calls := []any{}
	for _, r := range requests {
		call := present(object{
			"operation": dig(r, "operation"), "subResource": dig(r, "subResource"),
			"object": brief(dig(r, "object")), "oldObject": brief(dig(r, "oldObject")),
		})
		if dig(r, "dryRun") == true {
			call["dryRun"] = true
		}
		calls = append(calls, call)
	}
	// A server may repeat a review when it retries a write internally.
	return object{"calls": slices.CompactFunc(calls, func(a, b any) bool { return encode(a) == encode(b) })}
}
