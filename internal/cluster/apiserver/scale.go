package apiserver

import (
	"fmt"
	"math"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/builtin"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/store"
)

// unsetReplicas stands, during an update, for a custom resource that has no replica count.
const unsetReplicas = math.MinInt32

// storageSubresource is the subresource whose rules the stored object obeys: a Scale changes the main resource.
func (q *request) storageSubresource() string {
	if q.Subresource == resource.Scale {
		return ""
	}
	return q.Subresource
}

// present returns an object as the request's subresource shows it.
func (q *request) present(record *store.Record) (*store.Record, error) {
	if q.body != builtin.Scales {
		return record, nil
	}
	scale, err := scaleOf(record)
	if err != nil {
		return nil, err
	}
	if scale.Spec.Replicas == unsetReplicas {
		return nil, apierrors.NewInternalError(fmt.Errorf("the spec replicas field %q does not exist", q.replicasPath()))
	}
	return store.NewRecord(builtin.Scales, scale, nil)
}

// presentForUpdate is present for the object that an update starts from, which may be nil.
func (q *request) presentForUpdate(record *store.Record) (*store.Record, error) {
	if q.body != builtin.Scales {
		return record, nil
	}
	scale, err := scaleOf(record)
	if err != nil {
		return nil, err
	}
	if scale.ManagedFields, err = scaleHandler(record).ToSubresource(); err != nil {
		return nil, err
	}
	return store.NewRecord(builtin.Scales, scale, nil)
}

// scalesForReview returns what validating webhooks see of an update: Scales
// made afresh from the new and the old parent.
func (q *request) scalesForReview(parent resource.Object, live *store.Record) (obj, old resource.Object, err error) {
	next, err := store.NewRecord(q.t, parent, nil)
	if err != nil {
		return nil, nil, err
	}
	if obj, err = scaleOf(next); err != nil {
		return nil, nil, err
	}
	old, err = scaleOf(live)
	return obj, old, err
}

// absorb returns the object to store, given what the request's subresource was changed to.
func (q *request) absorb(written resource.Object, live *store.Record) (resource.Object, error) {
	scale, ok := written.(*autoscalingv1.Scale)
	if !ok {
		return written, nil
	}
	if !q.t.Custom {
		if errs := builtin.Scales.Rules.Validate(q.ctx, "", scale, nil); len(errs) > 0 {
			return nil, invalid(builtin.Scales, scale, errs)
		}
		if uid := live.Object.GetUID(); scale.UID != "" && scale.UID != uid {
			mismatch := fmt.Errorf("Precondition failed: UID in precondition: %v, UID in object meta: %v", scale.UID, uid) //nolint:staticcheck // A real server's words.
			return nil, apierrors.NewConflict(schema.GroupResource{Group: q.t.Group, Resource: q.t.Resource + "/scale"}, q.Name, mismatch)
		}
	}
	if scale.Spec.Replicas == unsetReplicas {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("the spec replicas field %q cannot be empty", q.replicasPath()))
	}
	content := runtime.DeepCopyJSON(live.Unstructured.Object)
	if err := unstructured.SetNestedField(content, int64(scale.Spec.Replicas), q.t.ScalePaths.SpecReplicas...); err != nil {
		return nil, err
	}
	obj, _, err := q.t.Rules.FromMap(content)
	if err != nil {
		return nil, err
	}
	if scale.ResourceVersion != "" {
		obj.SetResourceVersion(scale.ResourceVersion)
	}
	entries, err := scaleHandler(live).ToParent(scale.ManagedFields)
	obj.SetManagedFields(entries)
	return obj, err
}

func (q *request) replicasPath() string { return "." + strings.Join(q.t.ScalePaths.SpecReplicas, ".") }

func scaleHandler(parent *store.Record) *managedfields.ScaleHandler {
	paths := managedfields.ResourcePathMappings{}
	for _, version := range parent.Type.Versions {
		var path fieldpath.Path
		if version.ScalePaths != nil {
			for _, name := range version.ScalePaths.SpecReplicas {
				path = append(path, fieldpath.PathElement{FieldName: &name})
			}
		}
		paths[version.GroupVersion().String()] = path
	}
	return managedfields.NewScaleHandler(parent.Object.GetManagedFields(), parent.Type.GroupVersion(), paths)
}

func scaleOf(parent *store.Record) (*autoscalingv1.Scale, error) {
	content, paths, meta := parent.Unstructured.Object, parent.Type.ScalePaths, resource.Meta(parent.Object)
	wanted, found, err := unstructured.NestedInt64(content, paths.SpecReplicas...)
	if err != nil {
		return nil, err
	}
	if !found {
		wanted = unsetReplicas
	}
	actual, _, err := unstructured.NestedInt64(content, paths.StatusReplicas...)
	if err != nil {
		return nil, err
	}
	scale := builtin.Scales.Rules.New().(*autoscalingv1.Scale)
	scale.ObjectMeta = metav1.ObjectMeta{
		Name: meta.Name, Namespace: meta.Namespace, UID: meta.UID, ResourceVersion: meta.ResourceVersion, CreationTimestamp: meta.CreationTimestamp,
	}
	scale.Spec.Replicas, scale.Status.Replicas = int32(wanted), int32(actual)
	if len(paths.Selector) > 0 {
		scale.Status.Selector, err = selectorOf(parent)
	}
	return scale, err
}

func selectorOf(parent *store.Record) (string, error) {
	content, path := parent.Unstructured.Object, parent.Type.ScalePaths.Selector
	if parent.Type.Custom {
		text, _, err := unstructured.NestedString(content, path...)
		return text, err
	}
	if parent.Type.Kind == "ReplicationController" {
		set, _, err := unstructured.NestedStringMap(content, path...)
		return labels.Set(set).String(), err
	}
	fields, _, err := unstructured.NestedMap(content, path...)
	if err != nil {
		return "", err
	}
	var selector metav1.LabelSelector
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &selector); err != nil {
		return "", err
	}
	parsed, err := metav1.LabelSelectorAsSelector(&selector)
	if err != nil {
		return "", err
	}
	return parsed.String(), nil
}
