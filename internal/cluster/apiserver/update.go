package apiserver

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/utils/ptr"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/store"
)

var errModified = errors.New("the object has been modified; please apply your changes to the latest version and try again")

// change is a PUT or a PATCH.
type change struct {
	options writeOptions
	// uid, if set, must be that of the stored object.
	uid       types.UID
	mayCreate bool
	// produce returns a fresh object to write, given the live one, which is nil if there is none.
	produce func(live *store.Record) (resource.Object, error)
}

func (q *request) put() (*Response, error) {
	var given metav1.UpdateOptions
	if err := q.readOptions(&given); err != nil {
		return nil, err
	}
	if err := invalidOptions("UpdateOptions", metavalidation.ValidateUpdateOptions(&given)); err != nil {
		return nil, err
	}
	options := writeOptions{given.DryRun, given.FieldManager, given.FieldValidation}
	body, err := q.readBody()
	if err != nil {
		return nil, err
	}
	decoded, err := q.readObject(body, options)
	if err != nil {
		return nil, err
	}
	if err := q.checkName(decoded); err != nil {
		return nil, err
	}
	return q.update(change{options: options, uid: decoded.GetUID(), produce: func(live *store.Record) (obj resource.Object, err error) {
		// An attempt uses its object up, so a second one reads the body again.
		if obj, decoded = decoded, nil; obj == nil {
			if obj, err = q.readObject(body, options); err != nil {
				return nil, err
			}
		}
		q.dropRepeatedOwners(obj, false)
		q.writer(options).Update(q.ctx, live, obj)
		return obj, nil
	}})
}

// update makes a change, starting again whenever another write gets in first.
func (q *request) update(c change) (*Response, error) {
	for {
		code, record, err := q.tryUpdate(c)
		if errors.Is(err, errRaced) {
			continue
		}
		if err == nil {
			record, err = q.present(record)
		}
		if err != nil {
			return nil, err
		}
		return q.reply(code, record)
	}
}

func (q *request) tryUpdate(c change) (int, *store.Record, error) {
	stored := q.s.stored(q.t, q.Namespace, q.Name)
	if stored == nil && (q.Subresource != "" || (!c.mayCreate && !q.t.CreateOnUpdate)) {
		return 0, nil, apierrors.NewNotFound(q.t.GroupResource(), q.Name)
	}
	var found types.UID
	if stored != nil {
		found = stored.Object.GetUID()
	}
	if err := checkUID(q.t, q.Namespace, q.Name, c.uid, found); err != nil {
		return 0, nil, err
	}
	live, err := q.s.view(q.ctx, q.t, stored)
	if err != nil {
		return 0, nil, err
	}
	if q.live, err = q.presentForUpdate(live); err != nil {
		return 0, nil, err
	}
	w := write{options: c.options.forAdmission(stored == nil), dryRun: c.options.isDryRun()}
	if q.live != nil {
		w.old = q.live.Object
	}
	if w.obj, err = c.produce(q.live); err != nil {
		return 0, nil, err
	}
	if w.obj, err = q.mutate(w); err != nil {
		return 0, nil, err
	}
	q.dropRepeatedOwners(w.obj, true)
	if stored == nil {
		if err := q.authorizeVerb("create"); err != nil {
			return 0, nil, err
		}
		record, err := q.insert(w.obj, c.options)
		return http.StatusCreated, record, err
	}
	record, err := q.replace(stored, live, w)
	return http.StatusOK, record, err
}

func checkUID(t *resource.Type, namespace, name string, wanted, found types.UID) error {
	if wanted == "" || wanted == found {
		return nil
	}
	key := path.Join("/registry", t.Storage.Resource, namespace, name)
	if t.Custom {
		key = path.Join("/registry", t.Group, t.Resource, namespace, name)
	}
	mismatch := fmt.Sprintf("Precondition failed: UID in precondition: %v, UID in object meta: %v", wanted, found)
	return apierrors.NewConflict(t.GroupResource(), name, storage.NewInvalidObjError(key, mismatch))
}

// replace finishes an update that mutating admission has passed.
func (q *request) replace(stored, live *store.Record, w write) (*store.Record, error) {
	old := live.Object
	obj, err := q.absorb(w.obj, live)
	if err != nil {
		return nil, err
	}
	if err := q.checkVersion(obj, old); err != nil {
		return nil, err
	}
	if err := rest.EnsureObjectNamespaceMatchesRequestNamespace(q.Namespace, obj); err != nil {
		return nil, err
	}
	prepareUpdate(q.ctx, q.t, q.storageSubresource(), obj, old)
	if err := q.check(obj, old); err != nil {
		return nil, err
	}
	keepTimesIfUnchanged(obj, old)
	if w.obj = obj; q.body != q.t {
		if w.obj, w.old, err = q.scalesForReview(obj, live); err != nil {
			return nil, err
		}
	}
	if err := q.consult(w); err != nil {
		return nil, err
	}
	if !releases(obj, old) {
		return q.save(stored, obj, w.dryRun)
	}
	// The last finalizer has gone: the object is deleted, and this update is never stored.
	if !w.dryRun {
		if _, err := q.s.commit(q.ctx, q.t, stored, nil); err != nil {
			return nil, err
		}
	}
	return store.NewRecord(q.t, obj, nil)
}

func (q *request) checkVersion(obj, old resource.Object) error {
	given, err := storage.APIObjectVersioner{}.ObjectResourceVersion(obj)
	switch {
	case err != nil:
		return err
	case given == 0 && q.t.NeedsResourceVersion:
		missing := field.Invalid(field.NewPath("metadata", "resourceVersion"), given, "must be specified for an update")
		return apierrors.NewInvalid(schema.GroupKind{Group: q.t.Group, Kind: q.t.Resource}, q.Name, field.ErrorList{missing})
	case given == 0:
		obj.SetResourceVersion(old.GetResourceVersion())
	case obj.GetResourceVersion() != old.GetResourceVersion():
		return apierrors.NewConflict(q.t.GroupResource(), q.Name, errModified)
	}
	return nil
}

// prepareUpdate puts back what only the server may change.
func prepareUpdate(ctx context.Context, t *resource.Type, subresource string, obj, old resource.Object) {
	obj.SetGeneration(old.GetGeneration())
	t.Rules.Prepare(ctx, subresource, obj, old)
	next, previous := resource.Meta(obj), resource.Meta(old)
	if next.UID == "" {
		next.UID = previous.UID
	}
	next.CreationTimestamp = previous.CreationTimestamp
	if previous.DeletionTimestamp != nil {
		next.DeletionTimestamp = previous.DeletionTimestamp
	}
	if next.DeletionGracePeriodSeconds == nil {
		next.DeletionGracePeriodSeconds = previous.DeletionGracePeriodSeconds
	}
}

// keepTimesIfUnchanged makes a write that moves nothing but the times of its managers a no-op.
func keepTimesIfUnchanged(obj, old resource.Object) {
	next, previous := obj.GetManagedFields(), old.GetManagedFields()
	if len(next) != len(previous) || slices.EqualFunc(next, previous, func(a, b metav1.ManagedFieldsEntry) bool { return a.Time.Equal(b.Time) }) {
		return
	}
	retimed := slices.Clone(next)
	for i := range retimed {
		retimed[i].Time = previous[i].Time
	}
	if obj.SetManagedFields(retimed); !resource.Equal(obj, old) {
		obj.SetManagedFields(next)
	}
}

// releases reports whether an update removes the last thing that held a deleted object.
func releases(obj, old resource.Object) bool {
	if namespace, ok := obj.(*corev1.Namespace); ok && len(namespace.Spec.Finalizers) > 0 {
		return false
	}
	return len(obj.GetFinalizers()) == 0 && old.GetDeletionTimestamp() != nil && ptr.Deref(old.GetDeletionGracePeriodSeconds(), 0) == 0
}
