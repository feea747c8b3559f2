package custom

import (
	"cmp"
	"context"
	"crypto/sha256"
	"slices"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
	"github.com/reconsim/reconsim/internal/cluster/memo"
)

// verdictKey is everything that a schema or a CEL rule can see of a write:
// of the metadata, a CRD may constrain only the name and generateName.
type verdictKey struct {
	rules              *rules
	subresource        string
	name, generateName string
	oldGenerateName    string
	create             bool
	content            [sha256.Size]byte
}

// accepted remembers the writes whose content was valid. Runs of a scenario
// differ in UIDs, versions and times, but mostly repeat their content.
var accepted = memo.New[verdictKey, struct{}](8192)

func (r *rules) Validate(ctx context.Context, subresource string, obj, old resource.Object) field.ErrorList {
	key, err := r.verdictKey(subresource, obj, old)
	if err != nil {
		return field.ErrorList{field.InternalError(nil, err)}
	}
	if r.validHeader(obj, old) {
		if _, ok := accepted.Get(key); ok {
			return nil
		}
		if len(r.validate(ctx, subresource, withVisibleMetadata(obj), withVisibleMetadata(old))) == 0 {
			accepted.Put(key, struct{}{})
			return nil
		}
	}
	errs := r.validate(ctx, subresource, obj, old)
	slices.SortStableFunc(errs, compareErrors)
	return errs
}

// compareErrors replaces the order of maps, in which upstream walks a schema, and keeps what is fixed
// there: metadata comes first, missing fields after wrong ones, then what list types and CEL rules
// find (the schema's own messages say "in body"), and errors of the whole object last.
func compareErrors(a, b *field.Error) int {
	rank := func(err *field.Error) (int, string) {
		switch {
		case strings.HasPrefix(err.Field, "metadata."):
			return 0, ""
		case err.Field == (*field.Path)(nil).String():
			return 4, ""
		case err.Type == field.ErrorTypeDuplicate, err.Type == field.ErrorTypeForbidden,
			err.Type == field.ErrorTypeInvalid && !strings.Contains(err.Detail, " in body "):
			return 3, err.Field
		case err.Type == field.ErrorTypeRequired:
			return 2, err.Field
		}
		return 1, err.Field
	}
	rankA, fieldA := rank(a)
	rankB, fieldB := rank(b)
	return cmp.Or(cmp.Compare(rankA, rankB), strings.Compare(fieldA, fieldB))
}

// withVisibleMetadata spares the strategy the metadata that validHeader has already checked.
func withVisibleMetadata(obj resource.Object) resource.Object {
	c, ok := obj.(*resource.Custom)
	if !ok {
		return nil
	}
	meta := metav1.ObjectMeta{Name: c.Name, GenerateName: c.GenerateName, Namespace: c.Namespace, ResourceVersion: c.ResourceVersion}
	return &resource.Custom{TypeMeta: c.TypeMeta, ObjectMeta: meta, Content: c.Content}
}

func (r *rules) verdictKey(subresource string, obj, old resource.Object) (verdictKey, error) {
	key := verdictKey{rules: r, subresource: subresource, name: obj.GetName(), generateName: obj.GetGenerateName(), create: old == nil}
	encoded, err := resource.AppendJSON(make([]byte, 0, 512), obj.(*resource.Custom).Content)
	if err == nil && old != nil {
		key.oldGenerateName = old.GetGenerateName()
		encoded, err = resource.AppendJSON(encoded, old.(*resource.Custom).Content)
	}
	key.content = sha256.Sum256(encoded)
	return key, err
}

// validHeader makes the checks of the upstream strategy that do not concern content.
func (r *rules) validHeader(obj, old resource.Object) bool {
	if obj.(*resource.Custom).TypeMeta != r.header {
		return false
	}
	if old == nil {
		return len(resource.ValidateMeta(obj, r.t.Namespaced, apivalidation.NameIsDNSSubdomain)) == 0
	}
	return len(resource.ValidateMetaUpdate(obj, old)) == 0
}

func (r *rules) validate(ctx context.Context, subresource string, obj, old resource.Object) field.ErrorList {
	metadata, err := resource.MetaMap(resource.Meta(obj))
	if err != nil {
		return field.ErrorList{field.InternalError(nil, err)}
	}
	next := withHeader(obj.(*resource.Custom), metadata)
	if old == nil {
		return r.strategies().main.Validate(ctx, next)
	}
	if metadata, err = resource.MetaMap(resource.Meta(old)); err != nil {
		return field.ErrorList{field.InternalError(nil, err)}
	}
	previous := withHeader(old.(*resource.Custom), metadata)
	if subresource == resource.Status {
		return r.strategies().status.ValidateUpdate(ctx, next, previous)
	}
	return r.strategies().main.ValidateUpdate(ctx, next, previous)
}
