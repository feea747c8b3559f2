package builtin

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	policyv1beta1 "k8s.io/api/policy/v1beta1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/json"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/webhook"
)

// rules implements resource.Rules for a built-in kind.
type rules struct {
	entry
	hooks  hooks[resource.Object]
	t      *resource.Type
	goType reflect.Type
}

// Decoders holds a strict decoder for each media type that a body may have.
var Decoders = map[string]runtime.Decoder{
	runtime.ContentTypeJSON:     json.NewSerializerWithOptions(json.DefaultMetaFactory, Scheme, Scheme, json.SerializerOptions{Strict: true}),
	runtime.ContentTypeYAML:     json.NewSerializerWithOptions(json.DefaultMetaFactory, Scheme, Scheme, json.SerializerOptions{Strict: true, Yaml: true}),
	runtime.ContentTypeProtobuf: protobuf.NewSerializer(Scheme, Scheme),
}

func (r *rules) New() resource.Object {
	obj := reflect.New(r.goType).Interface().(resource.Object)
	obj.GetObjectKind().SetGroupVersionKind(r.t.GVK())
	return obj
}

func (r *rules) Decode(body []byte, mediaType string) (resource.Object, []error, error) {
	expected, obj := r.t.GVK(), r.New()
	decoded, found, err := Decoders[mediaType].Decode(body, &expected, obj)
	var strict []error
	if strictErr, ok := runtime.AsStrictDecodingError(err); ok {
		strict, err = strictErr.Errors(), nil
	}
	// An eviction is the one body that may still come in a beta version.
	if beta, ok := decoded.(*policyv1beta1.Eviction); ok && r.kind == "Eviction" {
		obj = &policyv1.Eviction{ObjectMeta: beta.ObjectMeta, DeleteOptions: beta.DeleteOptions}
	} else if err == nil && decoded != obj {
		internalPackage, _, _ := strings.Cut(cmp.Or(r.t.Group, "core"), ".")
		err = fmt.Errorf("converting (%s.%s) to (%s.%s): unknown conversion", found.Version, found.Kind, internalPackage, r.t.Kind)
	}
	if err != nil {
		failure := &resource.DecodeError{Err: err}
		if found != nil {
			failure.Found = *found
		}
		return nil, nil, failure
	}
	return r.finish(obj), strict, nil
}

func (r *rules) FromMap(content map[string]any) (resource.Object, []error, error) {
	obj := r.New()
	err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(content, obj, true)
	if strictErr, ok := runtime.AsStrictDecodingError(err); ok {
		return r.finish(obj), strictErr.Errors(), nil
	}
	if err != nil {
		return nil, nil, err
	}
	return r.finish(obj), nil, nil
}

func (r *rules) finish(obj resource.Object) resource.Object {
	obj.GetObjectKind().SetGroupVersionKind(r.t.GVK())
	if r.hooks.defaults != nil {
		r.hooks.defaults(obj)
	}
	return obj
}

func (r *rules) Admit(obj resource.Object) {
	if r.hooks.admit != nil {
		r.hooks.admit(obj)
	}
}

func writesStatus(subresource string) bool {
	return subresource == resource.Status || subresource == Approval
}

func part(obj resource.Object, name string) reflect.Value {
	return reflect.ValueOf(obj).Elem().FieldByName(name)
}

func (r *rules) Prepare(_ context.Context, subresource string, obj, old resource.Object) {
	switch {
	case !r.has(hasStatus):
	case old == nil:
		// A kubelet registers its Node with the status in place.
		if r.kind != "Node" {
			part(obj, "Status").SetZero()
		}
	case writesStatus(subresource):
		part(obj, "Spec").Set(part(old, "Spec"))
	default:
		part(obj, "Status").Set(part(old, "Status"))
	}
	if r.hooks.prepare != nil {
		r.hooks.prepare(subresource, obj, old)
	}
	switch {
	case !r.has(countsGenerations):
	case old == nil:
		obj.SetGeneration(1)
	case subresource != resource.Status && !sameContent(obj, old):
		obj.SetGeneration(old.GetGeneration() + 1)
	}
}

// sameContent compares everything but metadata.
func sameContent(a, b resource.Object) bool {
	a, b = resource.Copy(a), resource.Copy(b)
	*resource.Meta(a), *resource.Meta(b) = metav1.ObjectMeta{}, metav1.ObjectMeta{}
	// Equal bytes settle it quickly; unequal ones may still spell one quantity in two ways.
	return resource.Equal(a, b) || equality.Semantic.DeepEqual(a, b)
}

func (r *rules) Validate(_ context.Context, subresource string, obj, old resource.Object) (errs field.ErrorList) {
	if old == nil {
		errs = append(resource.ValidateMeta(obj, r.t.Namespaced, r.nameRule()), r.checkFinalizers(obj)...)
	} else {
		errs = append(resource.ValidateMetaUpdate(obj, old), r.checkFinalizers(obj)...)
	}
	if subresource != "" && subresource != Finalize {
		if r.hooks.checkStatus != nil {
			errs = append(errs, introduced(func(obj resource.Object) field.ErrorList { return r.hooks.checkStatus(subresource, obj, old) }, obj, old)...)
		}
		return errs
	}
	// These kinds run the checks of a create again, so an error of metadata is listed once more.
	again := old != nil && rechecksMetadata[r.kind]
	if again && r.hooks.checkUpdate != nil {
		errs = append(errs, r.hooks.checkUpdate(obj, old)...)
	}
	if again {
		errs = append(append(errs, resource.ValidateMeta(obj, r.t.Namespaced, r.nameRule())...), r.checkFinalizers(obj)...)
	}
	if r.hooks.check != nil {
		errs = append(errs, introduced(r.hooks.check, obj, old)...)
	}
	if old == nil && r.hooks.checkCreate != nil {
		errs = append(errs, r.hooks.checkCreate(obj)...)
	}
	if old != nil && !again && r.hooks.checkUpdate != nil {
		errs = append(errs, r.hooks.checkUpdate(obj, old)...)
	}
	return errs
}

// introduced returns the errors of obj that old does not have. Only an object from a
// shortened dump has any, and a real one could be updated.
func introduced(check func(resource.Object) field.ErrorList, obj, old resource.Object) field.ErrorList {
	errs := check(obj)
	if len(errs) == 0 || old == nil {
		return errs
	}
	inherited := check(old)
	return slices.DeleteFunc(errs, func(err *field.Error) bool {
		return slices.ContainsFunc(inherited, func(had *field.Error) bool { return had.Error() == err.Error() })
	})
}

var rechecksMetadata = map[string]bool{
	"ConfigMap": true, "Secret": true, "ServiceAccount": true, "Endpoints": true,
	"Role": true, "RoleBinding": true, "ClusterRole": true, "ClusterRoleBinding": true,
}

func (r *rules) nameRule() validation.ValidateNameFunc {
	switch {
	case r.hooks.name != nil:
		return r.hooks.name
	case r.has(anyName):
		return resource.NameIsPathSegment
	}
	return validation.NameIsDNSSubdomain
}

func (r *rules) checkFinalizers(obj resource.Object) (errs field.ErrorList) {
	if r.has(anyFinalizer) {
		return nil
	}
	for i, name := range obj.GetFinalizers() {
		errs = append(errs, checkFinalizerDomain(name, field.NewPath("metadata", "finalizers").Index(i))...)
	}
	return errs
}

func checkFinalizerDomain(name string, path *field.Path) field.ErrorList {
	standard := name == string(corev1.FinalizerKubernetes) || name == metav1.FinalizerOrphanDependents || name == metav1.FinalizerDeleteDependents
	if standard || strings.Contains(name, "/") {
		return nil
	}
	return field.ErrorList{field.Invalid(path, name, "name is neither a standard finalizer name nor is it fully qualified")}
}

func (*rules) Warnings(context.Context, resource.Object, resource.Object) []string { return nil }

// Canonical goes through protobuf as etcd does, which drops empty lists and fractions of a second.
func (r *rules) Canonical(obj resource.Object) (resource.Object, error) {
	encoded, err := obj.(resource.Message).Marshal()
	if err != nil {
		return nil, err
	}
	stored := r.New()
	if err := stored.(resource.Message).Unmarshal(encoded); err != nil {
		return nil, err
	}
	return r.finish(stored), nil
}

func (r *rules) Refresh(obj resource.Object) (resource.Object, error) {
	return r.t.Rules.Canonical(obj)
}

func (r *rules) Convert(_ context.Context, _ *webhook.Client, objs []resource.Object) ([]resource.Object, error) {
	converted := make([]resource.Object, len(objs))
	for i, obj := range objs {
		out, err := r.hooks.from(obj)
		if err != nil {
			return nil, err
		}
		out.GetObjectKind().SetGroupVersionKind(r.t.GVK())
		converted[i] = out
	}
	return converted, nil
}

func (r *rules) Fields(obj resource.Object) fields.Set {
	set := fields.Set{}
	if r.hooks.fields != nil {
		set = r.hooks.fields(obj)
	}
	set["metadata.name"], set["metadata.namespace"] = obj.GetName(), obj.GetNamespace()
	return set
}

func (r *rules) CheckField(name string) error {
	if r.hooks.fields == nil {
		_, _, err := runtime.DefaultMetaV1FieldSelectorConversion(name, "")
		return err
	}
	if !r.Fields(r.New()).Has(name) || name == "metadata.namespace" && !r.t.Namespaced {
		return fmt.Errorf("field label not supported: %s", name)
	}
	return nil
}
