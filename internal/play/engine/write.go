package engine

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
	"github.com/reconsim/reconsim/internal/operator/network"
	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// address is where an object is served.
type address struct {
	resource apiserver.Resource
	trace.Ref
}

func (r *run) locate(gvk schema.GroupVersionKind, namespace, name string) (address, error) {
	resource, err := lookUp(r.server, gvk)
	return address{resource, trace.Ref{Group: gvk.Group, Kind: gvk.Kind, Namespace: namespaceFor(resource, namespace), Name: name}}, err
}

func (r *run) locateTarget(t scenarios.Target) (address, error) {
	return r.locate(schema.FromAPIVersionAndKind(t.APIVersion, t.Kind), t.Namespace, t.Name)
}

func (at address) path(rest ...string) string {
	parts := []string{"/apis", at.resource.Group, at.resource.Version}
	if at.resource.Group == "" {
		parts[0] = "/api"
	}
	if at.Namespace != "" {
		parts = append(parts, "namespaces", at.Namespace)
	}
	return path.Join(append(append(parts, at.resource.Resource), rest...)...)
}

// find returns the stored objects at an address, whose name may end in "*".
func (r *run) find(at address) []*unstructured.Unstructured {
	var found []*unstructured.Unstructured
	prefix, wild := strings.CutSuffix(at.Name, "*")
	if !wild {
		if o := r.server.Get(at.resource.GroupResource(), at.Namespace, at.Name); o != nil {
			found = append(found, o)
		}
		return found
	}
	for _, o := range r.server.List(at.resource.GroupResource(), at.Namespace) {
		if strings.HasPrefix(o.GetName(), prefix) {
			found = append(found, o)
		}
	}
	return found
}

// send makes a request within one of the user's moves.
func (r *run) send(from origin, method, target, contentType string, body []byte) (*apiserver.Response, error) {
	req, err := http.NewRequestWithContext(withOrigin(r.ctx, from), method, "http://"+network.APIHost, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.URL.Path = target
	req.Header = http.Header{"Content-Type": {contentType}, "Accept": {"application/json"}, "User-Agent": {"kubectl"}}
	answer, _ := r.server.Serve(req)
	if from.step != nil && method != http.MethodGet {
		from.step.Call = &trace.Call{Verb: method, URL: target, ContentType: contentType, Request: body, Code: answer.Code, Reply: answer.Body}
	}
	if answer.Code < http.StatusBadRequest {
		return answer, nil
	}
	if from.step != nil && method != http.MethodGet {
		from.step.Error = answer.Status.Message
	}
	return answer, &apierrors.StatusError{ErrStatus: *answer.Status}
}

// apply does what kubectl apply does: it creates the object, or patches it with a
// three-way merge against what was last applied.
func (a *actor) apply(step scenarios.Step) error {
	r, o := a.run, step.Objects[0]
	at, err := r.locate(o.GroupVersionKind(), o.GetNamespace(), o.GetName())
	if err != nil {
		return err
	}
	wanted, err := o.Unstructured.MarshalJSON()
	if err != nil {
		return err
	}
	var move *trace.Step
	for move == nil || r.terminating(at) {
		if err := a.outwait(at); err != nil {
			return err
		}
		if move, err = a.turn(string(step.Verb)+" "+at.String(), at.Ref); err != nil {
			return err
		}
	}
	from := origin{step: move, keep: step.Verb == scenarios.Install}
	if at.Name == "" || len(r.find(at)) == 0 {
		_, err = r.send(from, http.MethodPost, at.path(), "application/json", wanted)
	} else {
		err = r.reapply(from, at, o.GroupVersionKind(), wanted)
	}
	if err == nil {
		r.mu.Lock()
		r.applied[at.Ref] = wanted
		r.mu.Unlock()
	}
	return err
}

func (r *run) terminating(at address) bool {
	found := r.find(at)
	return len(found) > 0 && objects.Marks(found[0]) > 0
}

// outwait waits until the object at an address is not terminating.
func (a *actor) outwait(at address) error {
	r := a.run
	if !r.terminating(at) {
		return nil
	}
	gone := func() bool { return !r.terminating(at) }
	if a.wait(wish{cue: gone}); !gone() {
		a.settle(wish{goal: gone})
	}
	if gone() {
		return nil
	}
	return &verdict{object: at.Ref, stuck: true, text: fmt.Sprintf("%s is still terminating after %s", at, r.scenario.Within)}
}

func (r *run) reapply(from origin, at address, gvk schema.GroupVersionKind, wanted []byte) error {
	current, err := r.send(from, http.MethodGet, at.path(at.Name), "", nil)
	if err != nil {
		return err
	}
	r.mu.Lock()
	last := r.applied[at.Ref]
	r.mu.Unlock()
	var patch []byte
	patchType := types.MergePatchType
	if typed, unknown := clientgoscheme.Scheme.New(gvk); unknown != nil {
		patch, err = jsonmergepatch.CreateThreeWayJSONMergePatch(last, wanted, current.Body)
	} else {
		var layout strategicpatch.PatchMetaFromStruct
		if layout, err = strategicpatch.NewPatchMetaFromStruct(typed); err == nil {
			patchType = types.StrategicMergePatchType
			patch, err = strategicpatch.CreateThreeWayMergePatch(last, wanted, current.Body, layout, true)
		}
	}
	if err != nil || string(patch) == "{}" {
		return err
	}
	_, err = r.send(from, http.MethodPatch, at.path(at.Name), string(patchType), patch)
	return err
}

// each takes the actor's turn and calls f with each name that a step's target
// stands for. A plain name stands for itself whether or not it exists.
func (a *actor) each(step scenarios.Step, f func(from origin, at address, name string) error) error {
	at, err := a.run.locateTarget(step.Target)
	if err != nil {
		return err
	}
	move, err := a.turn(string(step.Verb)+" "+label(at.Ref, step.Subresource), at.Ref)
	if err != nil {
		return err
	}
	found := a.run.find(at)
	if len(found) == 0 {
		return f(origin{step: move}, at, at.Name)
	}
	for _, o := range found {
		err = errors.Join(err, f(origin{step: move}, at, o.GetName()))
	}
	return err
}

func (a *actor) patch(step scenarios.Step) error {
	return a.each(step, func(from origin, at address, name string) error {
		_, err := a.run.send(from, http.MethodPatch, at.path(name, step.Subresource), string(step.PatchType), step.Patch)
		return err
	})
}

func (a *actor) delete(step scenarios.Step) error {
	return a.each(step, func(from origin, at address, name string) error {
		return a.run.remove(from, at.path(name), step.Propagation, nil)
	})
}

// remove deletes as kubectl does, in the background unless told otherwise. An
// object that is missing, or that is not the one with this UID, is fine.
func (r *run) remove(from origin, target string, propagation metav1.DeletionPropagation, uid *types.UID) error {
	propagation = cmp.Or(propagation, metav1.DeletePropagationBackground)
	options := metav1.DeleteOptions{PropagationPolicy: &propagation}
	if uid != nil {
		options.Preconditions = &metav1.Preconditions{UID: uid}
	}
	body, err := json.Marshal(options)
	if err != nil {
		return err
	}
	if _, err = r.send(from, http.MethodDelete, target, "application/json", body); apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		from.step.Error = ""
		return nil
	}
	return err
}

func (a *actor) callRemote(step scenarios.Step) error {
	r, asked := a.run, step.Request
	req, err := http.NewRequestWithContext(r.ctx, asked.Method, asked.URL, nil)
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	for name, value := range asked.Headers {
		req.Header.Set(name, value)
	}
	action, call := remoteCall(req, asked.Body)
	move, _, err := r.pass(r.ctx, gate{step: trace.Step{Kind: trace.Remote, Role: trace.User, Actor: a.name, Action: action, Call: call}})
	if err != nil {
		return err
	}
	r.disturb()
	answer, err := r.serveRemote(req, move)
	move.Call.Code, move.Call.Reply, move.Error = answer.code, answer.body, answer.problem
	if err == nil && answer.problem != "" {
		err = fmt.Errorf("%d %s", answer.code, answer.problem)
	}
	return err
}
