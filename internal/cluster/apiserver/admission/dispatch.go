package admission

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	upstream "k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/webhook"
)

// Cluster is what admission needs from the server that handles a request.
type Cluster interface {
	StoredNamespace(name string) (*corev1.Namespace, error)
	// Kind returns the resource that serves a kind, or nil, and Stored its objects in a namespace.
	Kind(schema.GroupVersionKind) *resource.Type
	Stored(t *resource.Type, namespace string) []resource.Object
	Authorizer() authorizer.AuthorizerFunc
	Warn(text string)
	// Encode returns an object as JSON, which the server may already have.
	Encode(obj resource.Object) ([]byte, error)
}

// Request is a write that is about to happen.
type Request struct {
	Cluster Cluster
	Client  *webhook.Client
	// Type is the resource. Body is the type of Object and Old, which a subresource may change.
	Type, Body                   *resource.Type
	Subresource, Namespace, Name string
	Operation                    upstream.Operation
	Object, Old                  resource.Object
	Options                      runtime.Object
	DryRun                       bool
	User                         user.Info
}

func (r *Request) attributes(t *resource.Type, obj, old runtime.Object) upstream.Attributes {
	return upstream.NewAttributesRecord(obj, old, r.Body.GVK(), r.Namespace, r.Name,
		t.GroupVersionResource, r.Subresource, r.Operation, r.Options, r.DryRun, r.User)
}

// call is a request in the version that one hook wants.
type call struct {
	hook          Hook
	version, body *resource.Type
	object, old   resource.Object
}

// callError is a hook that gave no usable answer, which its failure policy may excuse.
type callError struct {
	hook string
	err  error
}

func (e *callError) Error() string {
	return fmt.Sprintf("failed calling webhook %q: %v", e.hook, e.err)
}

// prepare returns the call to make to a hook, or nil if the request does not concern it.
func (r *Request) prepare(ctx context.Context, hook Hook) (*call, error) {
	version := hook.version(r)
	// Exempt, or a broken webhook could never be removed.
	if version == nil || rules.IsExemptAdmissionConfigurationResource(r.attributes(r.Type, nil, nil)) {
		return nil, nil
	}
	if selected, err := hook.selects(r); !selected {
		return nil, err
	}
	c := &call{hook: hook, version: version, body: r.Body}
	if r.Body == r.Type {
		c.body = version
	}
	var err error
	if c.object, err = c.body.Convert(ctx, r.Client, r.Object); err != nil {
		return nil, apierrors.NewInternalError(err)
	}
	if c.old, err = c.body.Convert(ctx, r.Client, r.Old); err != nil {
		return nil, apierrors.NewInternalError(err)
	}
	if met, err := hook.meetsConditions(ctx, r, c); !met {
		return nil, err
	}
	return c, nil
}

// applyPolicy turns the failure of a call into the failure of the request, or into nothing.
func applyPolicy(ctx context.Context, hook Hook, err error) error {
	var failed *callError
	switch {
	case !errors.As(err, &failed):
		return err
	case !hook.failsOpen():
		return apierrors.NewInternalError(err)
	case ctx.Err() != nil:
		return apierrors.NewTimeoutError("request did not complete within requested timeout", 0)
	}
	return nil
}

// Validate calls every matching hook, in order, and returns the first refusal.
func (r *Request) Validate(ctx context.Context, hooks []Hook) error {
	var calls []*call
	for _, hook := range hooks {
		c, err := r.prepare(ctx, hook)
		if err != nil {
			return err
		}
		if c != nil {
			calls = append(calls, c)
		}
	}
	var refusal error
	for _, c := range calls {
		_, err := r.review(ctx, c, false)
		refusal = cmp.Or(refusal, applyPolicy(ctx, c.hook, err))
	}
	return refusal
}

// Mutate calls the matching hooks in order and leaves their result in r.Object.
// A hook that asks for it runs once more if the object changed after its turn.
func (r *Request) Mutate(ctx context.Context, hooks []Hook) error {
	var called, again map[int]bool
	for round := range 2 {
		for i, hook := range hooks {
			if round == 1 && !again[i] {
				continue
			}
			c, err := r.prepare(ctx, hook)
			if err != nil {
				return err
			}
			if c == nil {
				continue
			}
			changed, err := r.mutate(ctx, c)
			if err := applyPolicy(ctx, hook, err); err != nil {
				return err
			}
			if changed {
				for earlier := range called {
					again[earlier] = true
				}
			}
			if hook.reinvocable {
				if called == nil {
					called, again = map[int]bool{}, map[int]bool{}
				}
				called[i] = true
			}
		}
	}
	return nil
}

func (r *Request) mutate(ctx context.Context, c *call) (changed bool, err error) {
	raw, err := r.review(ctx, c, true)
	if err != nil || len(raw) == 0 {
		return false, err
	}
	name := c.hook.config.GetName()
	patch, err := jsonpatch.DecodePatch(raw)
	if err != nil {
		return false, &callError{name, fmt.Errorf("received undecodable patch in webhook response: %w", err)}
	}
	if len(patch) == 0 {
		return false, nil
	}
	if c.object == nil {
		return false, apierrors.NewInternalError(fmt.Errorf(
			"admission webhook %q attempted to modify the object, which is not supported for this operation", name))
	}
	patched, err := applyPatch(c, patch)
	if err != nil {
		return false, apierrors.NewInternalError(err)
	}
	changed = !resource.Equal(patched, c.object)
	r.Object, err = r.Body.Convert(ctx, r.Client, patched)
	return changed, err
}

func applyPatch(c *call, patch jsonpatch.Patch) (resource.Object, error) {
	before, err := resource.JSON(c.object)
	if err != nil {
		return nil, err
	}
	after, err := patch.Apply(before)
	if err != nil {
		return nil, err
	}
	patched, _, err := c.body.Rules.Decode(after, runtime.ContentTypeJSON)
	return patched, err
}
