// Package resource describes what the API server serves: a Type for each
// version of each resource, and the Objects that are its instances.
package resource

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/webhook"
)

// Subresources that more than one kind has.
const (
	Status = "status"
	Scale  = "scale"
)

// Type is one version of one resource. It is immutable and shared by all servers.
type Type struct {
	schema.GroupVersionResource
	Kind, ListKind, Singular string
	ShortNames, Categories   []string
	Verbs                    []string
	Subresources             []Subresource
	Namespaced, Custom       bool

	// Storage is the version in which objects are kept; it may be this one.
	Storage *Type
	// Versions lists every version that shares Storage, this one included.
	Versions []*Type
	// ConvertsRemotely says that conversion calls a webhook, and so may block.
	ConvertsRemotely bool
	// Deprecation is the warning that every request gets, if any.
	Deprecation string
	// ScalePaths is set if there is a scale subresource.
	ScalePaths *ScalePaths

	// CreateOnUpdate lets a PUT create a missing object.
	CreateOnUpdate bool
	// NeedsResourceVersion refuses a PUT that has no resourceVersion.
	NeedsResourceVersion bool
	// ReturnsDeleted answers a DELETE with the object in place of a Status.
	ReturnsDeleted bool
	// OrphansByDefault makes Orphan the default propagation policy.
	OrphansByDefault bool

	Rules Rules
}

// Subresource is an entry below a Type. Kind is empty if it is the parent's.
type Subresource struct {
	Name  string
	Kind  schema.GroupVersionKind
	Verbs []string
}

// ScalePaths says where the fields of a Scale are in its parent.
type ScalePaths struct {
	SpecReplicas, StatusReplicas, Selector []string
}

// Rules is the behaviour that differs between kinds. In every method old is
// nil for a create, and is never modified.
type Rules interface {
	// New returns an empty object.
	New() Object
	// Decode parses, prunes and defaults a body. Unknown and repeated fields
	// are reported in strict. A failure is a *DecodeError.
	Decode(body []byte, mediaType string) (obj Object, strict []error, err error)
	// FromMap is Decode for a parsed body, which it takes over.
	FromMap(content map[string]any) (obj Object, strict []error, err error)
	// Admit does what the built-in admission plugins do to a new object.
	Admit(obj Object)
	// Prepare resets what a write to the subresource may not change, and sets the generation.
	Prepare(ctx context.Context, subresource string, obj, old Object)
	// Validate checks a prepared object.
	Validate(ctx context.Context, subresource string, obj, old Object) field.ErrorList
	// Warnings lists what is allowed but unwise in a valid object.
	Warnings(ctx context.Context, obj, old Object) []string
	// Canonical returns a valid object of this version as storage would give it back.
	Canonical(obj Object) (Object, error)
	// Refresh prunes and defaults a copy of an object that this version did not decode.
	Refresh(obj Object) (Object, error)
	// Convert returns copies, in this version, of objects in other versions.
	Convert(ctx context.Context, client *webhook.Client, objs []Object) ([]Object, error)
	// Fields returns the values that field selectors see.
	Fields(obj Object) fields.Set
	// CheckField refuses a field that cannot be selected on.
	CheckField(name string) error
	// Schema gives managed fields the merge rules of all versions.
	Schema() (managedfields.TypeConverter, error)
	// Unowned returns the fields that a write to the subresource never comes to own, or nil.
	Unowned(subresource string) *fieldpath.Set
	// Table returns the columns and cells that kubectl prints.
	Table(ctx context.Context, objs []Object) (*metav1.Table, error)
}

// DecodeError is a body that could not be parsed. Found is the kind that it claimed to be.
type DecodeError struct {
	Found schema.GroupVersionKind
	Err   error
}

func (e *DecodeError) Error() string { return e.Err.Error() }

// GVK returns the group, version and kind of the type's objects.
func (t *Type) GVK() schema.GroupVersionKind { return t.GroupVersion().WithKind(t.Kind) }

// Allows reports whether the main resource serves the verb.
func (t *Type) Allows(verb string) bool { return slices.Contains(t.Verbs, verb) }

// Subresource returns the named subresource, or nil.
func (t *Type) Subresource(name string) *Subresource {
	for i := range t.Subresources {
		if t.Subresources[i].Name == name {
			return &t.Subresources[i]
		}
	}
	return nil
}

// In returns the version of this resource with the given group and version, or nil.
func (t *Type) In(gv schema.GroupVersion) *Type {
	for _, version := range t.Versions {
		if version.GroupVersion() == gv {
			return version
		}
	}
	return nil
}

// Convert returns obj in this version. It is obj itself if that needs no conversion.
func (t *Type) Convert(ctx context.Context, client *webhook.Client, obj Object) (Object, error) {
	if obj == nil || obj.GetObjectKind().GroupVersionKind() == t.GVK() {
		return obj, nil
	}
	converted, err := t.Rules.Convert(ctx, client, []Object{obj})
	if err != nil {
		return nil, err
	}
	return converted[0], nil
}

// NotModelled is the answer to a request that a real cluster serves and this one does not.
func NotModelled(format string, args ...any) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Status:  metav1.StatusFailure,
		Code:    http.StatusNotImplemented,
		Reason:  "NotModelled",
		Message: "reconsim does not model " + fmt.Sprintf(format, args...),
	}}
}
