package apiserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/registry/rest"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/builtin"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/custom"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/store"
	"github.com/reconsim/reconsim/internal/cluster/memo"
)

type manifestKey struct {
	source   *unstructured.Unstructured
	t        *resource.Type
	restored bool
}

// manifests holds each installed or restored object, checked and defaulted, in the version that it was written in.
var manifests = memo.New[manifestKey, *store.Record](4096)

// Install stores a manifest, validated and defaulted as by a create but with no
// admission. A CRD is established at once, and an existing object is replaced.
// The work is remembered by the pointer, so obj must never be modified.
func (s *Server) Install(ctx context.Context, obj *unstructured.Unstructured) error {
	return s.load(ctx, obj, false)
}

// Restore stores an object as a dump shows it: with its UID, generation,
// timestamps, status and managed fields. It fills in what is missing, and gives
// it a fresh resourceVersion. As with Install, obj must never be modified.
func (s *Server) Restore(ctx context.Context, obj *unstructured.Unstructured) error {
	return s.load(ctx, obj, true)
}

// UnknownFields says which fields of an object the server would drop. The kind must
// be served and the object readable, or it returns false.
func (s *Server) UnknownFields(obj *unstructured.Unstructured) (problems []string, judged bool) {
	t := s.served().Kind(obj.GroupVersionKind())
	if t == nil {
		return nil, false
	}
	_, unknown, err := t.Rules.FromMap(runtime.DeepCopyJSON(obj.Object))
	for _, problem := range unknown {
		problems = append(problems, problem.Error())
	}
	return problems, err == nil
}

func (s *Server) load(ctx context.Context, source *unstructured.Unstructured, restore bool) error {
	gvk := source.GroupVersionKind()
	t := s.served().Kind(gvk)
	if t == nil || !t.Allows("delete") {
		return &meta.NoKindMatchError{GroupKind: gvk.GroupKind(), SearchedVersions: []string{gvk.Version}}
	}
	manifest, err := manifests.Do(manifestKey{source, t, restore}, func() (*store.Record, error) {
		return prepareManifest(ctx, t, source, restore)
	})
	for err == nil {
		if err = s.place(ctx, manifest, restore); !errors.Is(err, errRaced) {
			break
		}
		err = nil
	}
	return err
}

func prepareManifest(ctx context.Context, t *resource.Type, source *unstructured.Unstructured, restore bool) (*store.Record, error) {
	obj, _, err := t.Rules.FromMap(runtime.DeepCopyJSON(source.Object))
	if err != nil {
		return nil, fmt.Errorf("%s %q: %w", t.Kind, source.GetName(), err)
	}
	if !restore {
		obj.SetResourceVersion("")
	}
	if obj.SetNamespace(""); t.Namespaced {
		obj.SetNamespace(cmp.Or(source.GetNamespace(), metav1.NamespaceDefault))
	}
	if !restore {
		rest.WipeObjectMetaSystemFields(obj)
		t.Rules.Admit(obj)
		builtin.Identify(obj)
	}
	created := obj.DeepCopyObject().(resource.Object)
	t.Rules.Prepare(ctx, "", created, nil)
	// A dump may hold what today's schema would refuse, but a CRD must be sound to be compiled.
	if !restore || t == builtin.CRDs {
		err = validate(ctx, t, "", created, nil)
	} else if errs := resource.ValidateMeta(obj, t.Namespaced, resource.NameIsPathSegment); len(errs) > 0 {
		err = invalid(t, obj, errs)
	}
	if err != nil {
		return nil, err
	}
	if restore {
		obj.SetGeneration(cmp.Or(obj.GetGeneration(), created.GetGeneration()))
		builtin.CompleteDump(obj, created)
	} else {
		obj = created
	}
	if obj, err = t.Rules.Canonical(obj); err != nil {
		return nil, err
	}
	return store.NewRecord(t, obj, nil)
}

// place stores a copy of a manifest, with what is particular to this server filled in.
func (s *Server) place(ctx context.Context, manifest *store.Record, restore bool) (err error) {
	t, obj := manifest.Type, resource.Copy(manifest.Object)
	metadata := resource.Meta(obj)
	old := s.stored(t, metadata.Namespace, metadata.Name)
	var previous resource.Object
	if old != nil && !restore {
		view, err := s.view(ctx, t, old)
		if err != nil {
			return err
		}
		previous = view.Object
		if obj, err = replacement(ctx, t, obj, previous); err != nil {
			return err
		}
		metadata = resource.Meta(obj)
	}
	if metadata.UID == "" {
		metadata.UID = s.options.NewUID()
	}
	if metadata.CreationTimestamp.IsZero() {
		metadata.CreationTimestamp = resource.Now()
	}
	var next *store.Record
	switch {
	case t == builtin.CRDs:
		return s.placeCRD(ctx, old, obj.(*crd), manifest)
	case previous != nil || t != t.Storage || builtin.DependsOnServer(t):
		obj = obj.DeepCopyObject().(resource.Object)
		if !restore {
			builtin.Identify(obj)
		}
		if err = s.allocate(obj); err == nil {
			next, err = s.toStorage(ctx, t, obj)
		}
	default:
		next, err = store.NewRecord(t, obj, manifest.Unstructured.Object)
	}
	if err != nil || old != nil && resource.Equal(next.Object, old.Object) {
		return err
	}
	_, err = s.commit(ctx, t, old, next)
	return err
}

// replacement is a manifest as an update of the object that it replaces.
func replacement(ctx context.Context, t *resource.Type, obj, previous resource.Object) (resource.Object, error) {
	obj = obj.DeepCopyObject().(resource.Object)
	metadata, old := resource.Meta(obj), resource.Meta(previous)
	metadata.ResourceVersion, metadata.ManagedFields = old.ResourceVersion, old.ManagedFields
	if len(metadata.Finalizers) == 0 || old.DeletionTimestamp != nil {
		metadata.Finalizers = old.Finalizers
	}
	prepareUpdate(ctx, t, "", obj, previous)
	if t == builtin.CRDs {
		return obj, validate(ctx, t, "", obj, previous)
	}
	return obj, nil
}

// placeCRD stores a CRD that is already established, in one write.
func (s *Server) placeCRD(ctx context.Context, old *store.Record, obj *crd, manifest *store.Record) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.read(builtin.CRDs.GroupResource()).Get(obj.Name) != old {
		return errRaced
	}
	obj.Status = custom.Establish(obj, s.crdsBeside(obj))
	if old != nil && resource.Equal(obj, old.Object) {
		return nil
	}
	next, err := crdRecord(obj, manifest.Unstructured.Object)
	if err == nil {
		err = s.serveCRD(obj)
	}
	if err == nil {
		s.apply(ctx, builtin.CRDs, old, next)
	}
	return err
}
