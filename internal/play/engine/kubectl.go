package engine

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"path"
	"strings"
	"sync"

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

// kubectl reads and writes objects for the scenario's user.
type kubectl struct {
	*stage

	mu sync.Mutex
	// applied has what was last applied to each object.
	applied map[trace.Ref][]byte
	// badInput has the writes that were refused for their content.
	badInput error
}

// apply creates an object, or patches it with a three-way merge against what was last applied.
func (k *kubectl) apply(from origin, at address, o scenarios.Object) error {
	wanted, err := o.Unstructured.MarshalJSON()
	if err != nil {
		return err
	}
	if at.Name == "" || len(k.find(at)) == 0 {
		_, err = k.send(from, http.MethodPost, at.path(), "application/json", wanted)
	} else {
		err = k.reapply(from, at, o.GroupVersionKind(), wanted)
	}
	if err == nil {
		k.mu.Lock()
		k.applied[at.Ref] = wanted
		k.mu.Unlock()
	}
	return err
}

// address is where an object is served.
type address struct {
	resource apiserver.Resource
	trace.Ref
}

func (k *kubectl) locate(gvk schema.GroupVersionKind, namespace, name string) (address, error) {
	resource, err := lookUp(k.server, gvk)
	return address{resource, trace.Ref{Group: gvk.Group, Kind: gvk.Kind, Namespace: namespaceFor(resource, namespace), Name: name}}, err
}

func (k *kubectl) locateTarget(t scenarios.Target) (address, error) {
	return k.locate(schema.FromAPIVersionAndKind(t.APIVersion, t.Kind), t.Namespace, t.Name)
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
func (k *kubectl) find(at address) []*unstructured.Unstructured {
	var found []*unstructured.Unstructured
	prefix, wild := strings.CutSuffix(at.Name, "*")
	if !wild {
		if o := k.server.Get(at.resource.GroupResource(), at.Namespace, at.Name); o != nil {
			found = append(found, o)
		}
		return found
	}
	for _, o := range k.server.List(at.resource.GroupResource(), at.Namespace) {
		if strings.HasPrefix(o.GetName(), prefix) && !objects.IsFitting(o) {
			found = append(found, o)
		}
	}
	return found
}

// send makes a request within one of the user's moves.
func (k *kubectl) send(from origin, method, target, contentType string, body []byte) (*apiserver.Response, error) {
	req, err := http.NewRequestWithContext(withOrigin(k.ctx, from), method, "http://"+network.APIHost, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.URL.Path = target
	req.Header = http.Header{"Content-Type": {contentType}, "Accept": {"application/json"}, "User-Agent": {"kubectl"}}
	answer, _ := k.server.Serve(req)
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

func (k *kubectl) terminating(at address) bool {
	found := k.find(at)
	return len(found) > 0 && objects.Marks(found[0]) > 0
}

func (k *kubectl) reapply(from origin, at address, gvk schema.GroupVersionKind, wanted []byte) error {
	current, err := k.send(from, http.MethodGet, at.path(at.Name), "", nil)
	if err != nil {
		return err
	}
	k.mu.Lock()
	last := k.applied[at.Ref]
	k.mu.Unlock()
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
	_, err = k.send(from, http.MethodPatch, at.path(at.Name), string(patchType), patch)
	return err
}

// remove deletes as kubectl does, in the background unless told otherwise. An
// object that is missing, or that is not the one with this UID, is fine.
func (k *kubectl) remove(from origin, target string, propagation metav1.DeletionPropagation, uid *types.UID) error {
	propagation = cmp.Or(propagation, metav1.DeletePropagationBackground)
	options := metav1.DeleteOptions{PropagationPolicy: &propagation}
	if uid != nil {
		options.Preconditions = &metav1.Preconditions{UID: uid}
	}
	body, err := json.Marshal(options)
	if err != nil {
		return err
	}
	if _, err = k.send(from, http.MethodDelete, target, "application/json", body); apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		from.step.Error = ""
		return nil
	}
	return err
}
