//go:build realcluster

package conformance

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
	"github.com/reconsim/reconsim/internal/cluster/controlplane"
)

// patience bounds each wait for the real cluster, which may be short of CPU.
const patience = 30 * time.Second

// caller is who the random requests come from. Only they meet the webhooks.
var caller = map[string]string{"Impersonate-User": "random", "Impersonate-Group": "system:masters"}

// A side is one of the two servers, with the names it has for UIDs and versions.
type side struct {
	player
	versions map[string][]string
	// lastUID is that of the object in the latest reply.
	lastUID types.UID
}

func newSide(t Target, namespace string) *side {
	return &side{player: player{target: t, vars: object{"ns": namespace}, uids: uidNames{}}, versions: map[string][]string{}}
}

// must sends a request that sets the scene.
func (s *side) must(ctx context.Context, r request) (object, error) {
	reply, err := s.target.send(ctx, r)
	if code, _ := reply["code"].(int); err == nil && code >= http.StatusBadRequest {
		err = fmt.Errorf("%s %s: %s", r.method, r.path, encode(reply))
	}
	return reply, err
}

// exchange sends step and returns everything that the caller and the webhooks saw.
func (s *side) exchange(ctx context.Context, step Step) (any, error) {
	step.Headers = caller
	reply, err := s.target.send(ctx, s.request(&step))
	s.lastUID = types.UID(digText(reply, "body.metadata.uid"))
	if step.ID != "" && s.lastUID != "" && !strings.Contains(step.Path, "dryRun") {
		s.vars["old-"+step.ID], s.vars[step.ID] = s.vars[step.ID], reply["body"]
	}
	if err != nil {
		return nil, err
	}
	for _, hook := range []string{"mutate", "validate"} {
		var reviews []any
		for _, review := range s.target.Hooks.takeCalls("/" + hook) {
			reviews = append(reviews, merged(review, object{"uid": nil}))
		}
		reply[hook] = reviews
	}
	view, _ := s.normalise(reply).(object)
	for _, hook := range []string{"mutate", "validate"} {
		// A server may repeat a review when it retries a write internally.
		view[hook] = slices.CompactFunc(asList(view[hook]), func(a, b any) bool { return encode(a) == encode(b) })
	}
	return view, nil
}

// normalise keeps all of value but for the spelling of UIDs, versions and times.
func (s *side) normalise(value any) any {
	text := reword(encode(s.renumber(decode([]byte(encode(value))))))
	return decode([]byte(s.uids.scrub(storageKey.ReplaceAllString(text, "Key: <key>"))))
}

// storageKey matches the etcd key and revision in a failed precondition.
var storageKey = regexp.MustCompile(`Key: \S+, ResourceVersion: \d+`)

// renumber replaces each resourceVersion with its rank among those of its object.
func (s *side) renumber(value any) any {
	for _, item := range asList(value) {
		s.renumber(item)
	}
	fields, _ := value.(object)
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		s.renumber(fields[key])
	}
	if version := digText(fields, "resourceVersion"); version != "" {
		uid := digText(fields, "uid")
		if !slices.Contains(s.versions[uid], version) {
			s.versions[uid] = append(s.versions[uid], version)
		}
		if fields["resourceVersion"] = slices.Index(s.versions[uid], version); uid == "" {
			fields["resourceVersion"] = "set" // a list's counts writes elsewhere too
		}
	}
	if digText(fields, "continue") != "" {
		fields["continue"] = "set"
	}
	// Managers are ordered by the second in which they last wrote.
	identity := func(entry any) string { return encode(merged(entry, object{"time": nil, "fieldsV1": nil})) }
	slices.SortFunc(digList(fields, "managedFields"), func(a, b any) int { return cmp.Compare(identity(a), identity(b)) })
	// Causes come in map order.
	slices.SortFunc(digList(fields, "causes"), func(a, b any) int { return cmp.Compare(encode(a), encode(b)) })
	return value
}

// installHooks makes the webhooks apply to namespaces labelled for them.
func (s *side) installHooks(ctx context.Context) error {
	for kind, name := range map[string]string{"Mutating": "mutate", "Validating": "validate"} {
		_, err := s.must(ctx, request{
			method: http.MethodPost, path: "/apis/admissionregistration.k8s.io/v1/" + strings.ToLower(kind) + "webhookconfigurations",
			body: object{
				"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind + "WebhookConfiguration", "metadata": object{"name": name},
				"webhooks": []any{object{
					"name": name + ".example.com", "admissionReviewVersions": []any{"v1"}, "sideEffects": "None",
					"clientConfig":      object{"url": s.target.Hooks.URL + "/" + name, "caBundle": base64.StdEncoding.EncodeToString(s.target.Hooks.CA)},
					"namespaceSelector": object{"matchLabels": object{"admission": "true"}},
					"matchConditions":   []any{object{"name": "caller", "expression": "request.userInfo.username == 'random'"}},
					"rules": []any{object{
						"apiGroups": []any{"*"}, "apiVersions": []any{"v1"}, "operations": []any{"*"},
						"resources": []any{"configmaps", "widgets", "widgets/status", "deployments", "deployments/scale"},
					}},
				}},
			},
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *side) createNamespace(ctx context.Context, admission bool) error {
	_, err := s.must(ctx, request{method: http.MethodPost, path: "/api/v1/namespaces", body: object{
		"metadata": object{"name": s.vars["ns"], "labels": object{"admission": fmt.Sprint(admission)}},
	}})
	return err
}

// awaitHooks returns once a real server has loaded both webhook configurations.
func (s *side) awaitHooks(ctx context.Context) error {
	return wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, patience, true, func(ctx context.Context) (bool, error) {
		seen, err := s.exchange(ctx, Step{Method: http.MethodPost, Path: "/api/v1/namespaces/${ns}/configmaps?dryRun=All", Body: object{"metadata": object{"name": "probe"}}})
		return len(digList(seen, "mutate")) > 0 && len(digList(seen, "validate")) > 0, err
	})
}

// awaitCollector returns once a real collector has caught up with the writes to
// kind k: it has collected a later object of that kind, in another namespace.
func (s *side) awaitCollector(ctx context.Context, k kind) error {
	path := k.collection(k.apiVersions[0], "default")
	bait := merged(k.valid, object{"apiVersion": k.apiVersions[0], "kind": k.name, "metadata": object{
		"name":            "bait",
		"ownerReferences": []any{object{"apiVersion": "v1", "kind": "ConfigMap", "name": "absent", "uid": uuid.NewUUID()}},
	}})
	if _, err := s.must(ctx, request{method: http.MethodPost, path: path, body: bait}); err != nil {
		return err
	}
	return wait.PollUntilContextTimeout(ctx, 4*time.Millisecond, patience, false, func(ctx context.Context) (bool, error) {
		reply, err := s.target.send(ctx, request{path: path + "/bait"})
		return reply["code"] == http.StatusNotFound, err
	})
}

// watchPath returns the path of a watch on what follows the present state of list.
func (s *side) watchPath(ctx context.Context, list string) (string, error) {
	reply, err := s.must(ctx, request{path: list})
	return list + "&watch=true&resourceVersion=" + digText(reply, "body.metadata.resourceVersion"), err
}

// A model is our server with a control plane that moves only when told to.
type model struct {
	server *apiserver.Server
	target Target
	moves  []controlplane.Move
	// nextUID is the one that the real server chose, since lists of owners are sorted by UID.
	nextUID types.UID
}

func newModel(ca []byte) *model {
	hooks := &Hooks{URL: "https://127.0.0.1:1", CA: ca}
	m := &model{}
	m.server = apiserver.New(apiserver.Options{Webhooks: hookTransport{hooks}, NewUID: func() types.UID { return cmp.Or(m.nextUID, uuid.NewUUID()) }})
	m.target = Target{URL: "http://simulated", Transport: handlerTransport{m.server}, Hooks: hooks}
	controlplane.New(m.server, controlplane.Options{Schedule: func(move controlplane.Move) { m.moves = append(m.moves, move) }})
	return m
}

// settle makes every move, and returns how many there were.
func (m *model) settle(ctx context.Context) (made int, err error) {
	for ; len(m.moves) > 0; made++ {
		move := m.moves[0]
		m.moves = m.moves[1:]
		if err := move.Do(ctx); err != nil {
			return made, fmt.Errorf("%s: %w", move.Action, err)
		}
	}
	return made, nil
}

func (m *model) watch(ctx context.Context, path string) *apiserver.Watch {
	return m.server.Handle(httptest.NewRequestWithContext(ctx, http.MethodGet, path, nil)).Watch
}

func drain(w *apiserver.Watch) (events []any) {
	for _, ok := w.Peek(); ok; _, ok = w.Peek() {
		events = append(events, decode(w.Pop()))
	}
	return events
}
