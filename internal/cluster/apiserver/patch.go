package apiserver

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/mergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/utils/ptr"
	kjson "sigs.k8s.io/json"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/builtin"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/store"
)

const maxJSONPatchOperations = 10000

var (
	builtinPatchTypes = []string{string(types.JSONPatchType), string(types.MergePatchType), string(types.StrategicMergePatchType), string(types.ApplyPatchType)}
	customPatchTypes  = []string{string(types.JSONPatchType), string(types.MergePatchType), string(types.ApplyPatchType)}
)

// patcher turns the live object into the one that a PATCH asks for.
type patcher struct {
	*request
	kind    types.PatchType
	patch   []byte
	options writeOptions
	force   bool
}

func (q *request) patch() (*Response, error) {
	accepted := builtinPatchTypes
	if q.t.Custom {
		accepted = customPatchTypes
	}
	contentType, err := q.contentType(accepted)
	if err != nil {
		return nil, err
	}
	var given metav1.PatchOptions
	if err := q.readOptions(&given); err != nil {
		return nil, err
	}
	p := patcher{
		request: q, kind: types.PatchType(contentType), force: ptr.Deref(given.Force, false),
		options: writeOptions{given.DryRun, given.FieldManager, given.FieldValidation},
	}
	if err := invalidOptions("PatchOptions", metavalidation.ValidatePatchOptions(&given, p.kind)); err != nil {
		return nil, err
	}
	if p.patch, err = q.readBody(); err != nil {
		return nil, err
	}
	return q.update(change{options: p.options, mayCreate: p.kind == types.ApplyPatchType, produce: p.produce})
}

func (p patcher) produce(live *store.Record) (obj resource.Object, err error) {
	switch {
	case p.kind == types.ApplyPatchType:
		obj, err = p.apply(live)
	case live == nil:
		err = apierrors.NewNotFound(p.t.GroupResource(), p.Name)
	case p.t == builtin.CRDs && !bytes.Contains(p.patch, []byte("versions")) && !bytes.Contains(p.patch, []byte(`/spec"`)):
		obj, err = p.besideSchemas(live)
	default:
		obj, err = p.edit(live)
	}
	if err != nil {
		return nil, err
	}
	if p.kind != types.ApplyPatchType {
		p.writer(p.options).Update(p.ctx, live, obj)
	}
	if live == nil && obj.GetUID() != "" {
		return nil, apierrors.NewConflict(p.t.GroupResource(), p.Name,
			fmt.Errorf("uid mismatch: the provided object specified uid %s, and no existing object was found", obj.GetUID()))
	}
	if err := rest.EnsureObjectNamespaceMatchesRequestNamespace(p.Namespace, obj); err != nil {
		return nil, err
	}
	return obj, p.checkName(obj)
}

func (p patcher) edit(live *store.Record) (resource.Object, error) {
	if p.kind == types.StrategicMergePatchType {
		return p.strategicMerge(live)
	}
	return p.patchJSON(live)
}

// besideSchemas patches a CRD without encoding its schemas, for a patch that does not name them.
func (p patcher) besideSchemas(live *store.Record) (resource.Object, error) {
	whole := live.Object.(*crd)
	bare, err := store.NewRecord(live.Type, resource.WithoutSchemas(whole), nil)
	if err != nil {
		return nil, err
	}
	obj, err := p.edit(bare)
	if err != nil || len(obj.(*crd).Spec.Versions) != len(whole.Spec.Versions) {
		return p.edit(live) // An error quotes the whole object.
	}
	return resource.WithSchemas(obj.(*crd), func(i int) *apiextensionsv1.CustomResourceValidation { return whole.Spec.Versions[i].Schema }), nil
}

func (p patcher) apply(live *store.Record) (resource.Object, error) {
	config := map[string]any{}
	if err := utilyaml.Unmarshal(p.patch, &config); err != nil {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("error decoding YAML: %v", err))
	}
	obj, err := p.writer(p.options).Apply(p.ctx, live, config, p.force)
	if err != nil {
		return nil, err
	}
	if err := utilyaml.UnmarshalStrict(p.patch, &map[string]any{}); err != nil && p.judgeFields([]error{err}, p.options) != nil {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("error strict decoding YAML: %v", err))
	}
	return obj, nil
}

func unprocessable(err error) error {
	return apierrors.NewGenericServerResponse(http.StatusUnprocessableEntity, "", schema.GroupResource{}, "", err.Error(), 0, false)
}

func invalidPatch(value string, err error) error {
	return apierrors.NewInvalid(schema.GroupKind{}, "", field.ErrorList{field.Invalid(field.NewPath("patch"), value, err.Error())})
}

// patchJSON applies a JSON patch or a JSON merge patch.
func (p patcher) patchJSON(live *store.Record) (resource.Object, error) {
	edit := p.merge
	if p.kind == types.JSONPatchType {
		edit = p.operate
	}
	after, strict, err := edit(live)
	if err != nil {
		return nil, err
	}
	obj, unknown, err := p.body.Rules.Decode(after, runtime.ContentTypeJSON)
	if err == nil {
		err = p.judgeFields(append(strict, unknown...), p.options)
	}
	if err != nil {
		return nil, invalidPatch(string(after), err)
	}
	return obj, nil
}

func (p patcher) merge(live *store.Record) (after []byte, strict []error, err error) {
	// Some built-in kinds hold raw JSON, whose keys must keep their order.
	if p.body.Custom {
		if after, ok := mergeOrdinary(live.Unstructured.Object, p.patch); ok {
			return after, nil, nil
		}
	}
	before, err := live.JSON()
	if err != nil {
		return nil, nil, err
	}
	if strict, err = kjson.UnmarshalStrict(p.patch, &map[string]any{}); err != nil {
		return nil, nil, apierrors.NewBadRequest(fmt.Sprintf("error decoding patch: %v", err))
	}
	if after, err = jsonpatch.MergePatch(before, p.patch); errors.Is(err, jsonpatch.ErrBadJSONPatch) {
		err = apierrors.NewBadRequest(err.Error())
	}
	return after, strict, err
}

// jsonPatchOp is the shape that the operations of a JSON patch are checked against.
type jsonPatchOp struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	From  string `json:"from"`
	Value any    `json:"value"`
}

func (p patcher) operate(live *store.Record) (after []byte, strict []error, err error) {
	before, err := live.JSON()
	if err != nil {
		return nil, nil, err
	}
	if strict, err = kjson.UnmarshalStrict(p.patch, &[]jsonPatchOp{}); err != nil {
		return nil, nil, apierrors.NewBadRequest(fmt.Sprintf("error decoding patch: %v", err))
	}
	for i, problem := range strict {
		strict[i] = fmt.Errorf("json patch %w", problem)
	}
	operations, err := jsonpatch.DecodePatch(p.patch)
	if err != nil {
		return nil, nil, apierrors.NewBadRequest(err.Error())
	}
	if len(operations) > maxJSONPatchOperations {
		return nil, nil, apierrors.NewRequestEntityTooLargeError(fmt.Sprintf(
			"The allowed maximum operations in a JSON patch is %d, got %d", maxJSONPatchOperations, len(operations)))
	}
	if after, err = operations.Apply(before); err != nil {
		return nil, nil, unprocessable(err)
	}
	return after, strict, nil
}

func (p patcher) strategicMerge(live *store.Record) (resource.Object, error) {
	patch := map[string]any{}
	strict, err := kjson.UnmarshalStrict(p.patch, &patch)
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	merged, err := strategicpatch.StrategicMergeMapPatch(runtime.DeepCopyJSON(live.Unstructured.Object), patch, p.body.Rules.New())
	switch err {
	case nil:
	case mergepatch.ErrBadJSONDoc, mergepatch.ErrBadPatchFormatForPrimitiveList, mergepatch.ErrBadPatchFormatForRetainKeys, //nolint:errorlint // The library returns these values unwrapped.
		mergepatch.ErrBadPatchFormatForSetElementOrderList, mergepatch.ErrUnsupportedStrategicMergePatchFormat:
		return nil, apierrors.NewBadRequest(err.Error())
	case mergepatch.ErrNoListOfLists, mergepatch.ErrPatchContentNotMatchRetainKeys:
		return nil, unprocessable(err)
	default:
		return nil, err
	}
	obj, unknown, err := p.body.Rules.FromMap(merged)
	if err == nil {
		err = p.judgeFields(append(strict, unknown...), p.options)
	}
	if err != nil {
		return nil, invalidPatch(fmt.Sprintf("%+v", patch), err)
	}
	return obj, nil
}
