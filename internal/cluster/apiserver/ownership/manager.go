// Package ownership keeps metadata.managedFields and carries out server-side
// apply, with the field manager of k8s.io/apimachinery.
package ownership

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/store"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/webhook"
)

// Writer is one manager writing to one resource or subresource.
type Writer struct {
	Type        *resource.Type
	Subresource string
	Manager     string
	// Client converts objects whose fields are owned in other versions.
	Client *webhook.Client
}

// Update sets the managed fields of obj, which is to replace live (nil for a create).
// As on a real server, an object that does not fit its schema loses them.
func (w Writer) Update(ctx context.Context, live *store.Record, obj resource.Object) {
	if live != nil {
		resource.ShareSchemas(obj, live.Object)
	}
	entries, ok := w.recall(ctx, live, obj)
	if !ok {
		entries, _ = w.update(ctx, live, obj)
	}
	obj.SetManagedFields(entries)
}

func (w Writer) update(ctx context.Context, live *store.Record, obj resource.Object) ([]metav1.ManagedFieldsEntry, error) {
	manager, current, err := w.upstream(ctx, live)
	if err != nil {
		return nil, err
	}
	whole, err := resource.ToMap(obj)
	if err != nil {
		return nil, err
	}
	// An empty list, unlike a missing one, asks for a reset.
	if entries := obj.GetManagedFields(); entries != nil && len(entries) == 0 {
		whole["metadata"].(map[string]any)["managedFields"] = []any{}
	}
	updated, err := manager.Update(current, &unstructured.Unstructured{Object: whole}, w.Manager)
	if err != nil {
		return nil, err
	}
	return updated.(*unstructured.Unstructured).GetManagedFields(), nil
}

// Apply merges a configuration into live (nil for a create).
func (w Writer) Apply(ctx context.Context, live *store.Record, config map[string]any, force bool) (resource.Object, error) {
	manager, current, err := w.upstream(ctx, live)
	if err != nil {
		return nil, err
	}
	merged, err := manager.Apply(current, &unstructured.Unstructured{Object: config}, w.Manager, force)
	if err != nil {
		sortConflicts(err)
		return nil, w.withOrderedMisfits(err, config)
	}
	obj, _, err := w.Type.Rules.FromMap(runtime.DeepCopyJSON(merged.(*unstructured.Unstructured).Object))
	return obj, err
}

// sortConflicts orders the causes of a conflict, which come in the order of a map.
func sortConflicts(err error) {
	var status *apierrors.StatusError
	if errors.As(err, &status) && status.ErrStatus.Details != nil {
		slices.SortStableFunc(status.ErrStatus.Details.Causes, func(a, b metav1.StatusCause) int { return strings.Compare(a.Message, b.Message) })
	}
}

// upstream returns the field manager, and the live object in a form that it may change.
func (w Writer) upstream(ctx context.Context, live *store.Record) (*managedfields.FieldManager, runtime.Object, error) {
	types, err := w.Type.Rules.Schema()
	if err != nil {
		return nil, nil, err
	}
	unowned := map[fieldpath.APIVersion]*fieldpath.Set{}
	for _, version := range w.Type.Versions {
		// A custom resource's strategy knows of its own version only.
		if set := version.Rules.Unowned(w.Subresource); set != nil && (!w.Type.Custom || version == w.Type) {
			unowned[fieldpath.APIVersion(version.GroupVersion().String())] = set
		}
	}
	scheme := adapter{ctx: ctx, Writer: w}
	manager, err := managedfields.NewDefaultCRDFieldManager(types, scheme, scheme, scheme,
		w.Type.GVK(), w.Type.GroupVersion(), w.Subresource, fieldpath.NewExcludeFilterSetMap(unowned))
	if err != nil {
		return nil, nil, err
	}
	if live == nil {
		blank, err := scheme.New(w.Type.GVK())
		return manager, blank, err
	}
	whole := maps.Clone(live.Unstructured.Object)
	whole["metadata"] = maps.Clone(whole["metadata"].(map[string]any))
	return manager, &unstructured.Unstructured{Object: whole}, nil
}

// adapter presents a resource to the field manager as a scheme of unstructured objects.
type adapter struct {
	Writer
	ctx context.Context
}

func (a adapter) New(schema.GroupVersionKind) (runtime.Object, error) {
	whole, err := resource.ToMap(a.Type.Rules.New())
	if err == nil && a.Type.Custom {
		delete(whole, "metadata")
	}
	return &unstructured.Unstructured{Object: whole}, err
}

// Default does nothing, because Apply decodes the result, and that sets defaults.
func (adapter) Default(runtime.Object) {}

func (a adapter) ConvertToVersion(in runtime.Object, target runtime.GroupVersioner) (runtime.Object, error) {
	kind := in.GetObjectKind().GroupVersionKind()
	gv, _ := target.(schema.GroupVersion)
	if kind.GroupVersion() == gv {
		return in, nil
	}
	from, to := a.Type.In(kind.GroupVersion()), a.Type.In(gv)
	if from == nil || to == nil {
		return nil, runtime.NewNotRegisteredGVKErrForTarget("reconsim", kind, target)
	}
	if to.Custom {
		return a.convertCustom(in.(*unstructured.Unstructured), to)
	}
	obj, _, err := from.Rules.FromMap(runtime.DeepCopyJSON(in.(*unstructured.Unstructured).Object))
	if err != nil {
		return nil, err
	}
	if obj, err = to.Convert(a.ctx, a.Client, obj); err != nil {
		return nil, err
	}
	whole, err := resource.ToMap(obj)
	return &unstructured.Unstructured{Object: whole}, err
}

// convertCustom converts without decoding, which would put back the defaults of
// fields that an apply has just removed, and drop empty maps from the metadata.
func (a adapter) convertCustom(in *unstructured.Unstructured, to *resource.Type) (runtime.Object, error) {
	out := &unstructured.Unstructured{Object: maps.Clone(in.Object)}
	if to.ConvertsRemotely {
		meta, _, err := objectmeta.GetObjectMeta(in.Object, false)
		if err != nil {
			return nil, err
		}
		source := &resource.Custom{ObjectMeta: ptr.Deref(meta, metav1.ObjectMeta{}), Content: out.Object}
		source.SetGroupVersionKind(in.GroupVersionKind())
		resource.StripHeader(source.Content)
		converted, err := to.Convert(a.ctx, a.Client, source)
		if err != nil {
			return nil, err
		}
		out.Object = maps.Clone(converted.(*resource.Custom).Content)
		if metadata, ok := in.Object["metadata"]; ok {
			out.Object["metadata"] = metadata
		}
	}
	out.SetGroupVersionKind(to.GVK())
	return out, nil
}

func (adapter) Convert(_, _, _ any) error { return errors.ErrUnsupported }

func (adapter) ConvertFieldLabel(schema.GroupVersionKind, string, string) (string, string, error) {
	return "", "", errors.ErrUnsupported
}
