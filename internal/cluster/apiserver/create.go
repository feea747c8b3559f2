package apiserver

import (
	"errors"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/storage/names"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/builtin"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/store"
)

const generateNameAttempts = 8

func (q *request) create() (*Response, error) {
	var given metav1.CreateOptions
	if err := q.readOptions(&given); err != nil {
		return nil, err
	}
	if err := invalidOptions("CreateOptions", metavalidation.ValidateCreateOptions(&given)); err != nil {
		return nil, err
	}
	options := writeOptions{given.DryRun, given.FieldManager, given.FieldValidation}
	body, err := q.readBody()
	if err != nil {
		return nil, err
	}
	obj, err := q.readObject(body, options)
	if err != nil {
		return nil, err
	}
	if q.Subresource != "" || !q.t.Allows("delete") {
		return q.answer(obj, options)
	}
	rest.WipeObjectMetaSystemFields(obj)
	q.dropRepeatedOwners(obj, false)
	q.writer(options).Update(q.ctx, nil, obj)
	if obj, err = q.mutate(write{obj: obj, options: options.forAdmission(true), dryRun: options.isDryRun()}); err != nil {
		return nil, err
	}
	q.dropRepeatedOwners(obj, true)
	record, err := q.insertNamed(obj, options)
	if err != nil {
		return nil, err
	}
	return q.reply(http.StatusCreated, record)
}

// insertNamed inserts an object under its name, or under a generated one that is free.
func (q *request) insertNamed(obj resource.Object, options writeOptions) (record *store.Record, err error) {
	prefix := obj.GetGenerateName()
	if obj.GetName() != "" || prefix == "" {
		if record, err = q.insert(obj, options); errors.Is(err, errRaced) {
			err = q.alreadyExists(obj)
		}
		return record, err
	}
	var candidate resource.Object
	for range generateNameAttempts {
		candidate = obj.DeepCopyObject().(resource.Object)
		candidate.SetName(prefix[:min(len(prefix), names.MaxGeneratedNameLength)] + q.s.options.NameSuffix(prefix))
		if record, err = q.insert(candidate, options); !errors.Is(err, errRaced) {
			return record, err
		}
	}
	return nil, q.alreadyExists(candidate)
}

func (q *request) alreadyExists(obj resource.Object) error {
	err := apierrors.NewAlreadyExists(q.t.GroupResource(), obj.GetName())
	if obj.GetGenerateName() != "" {
		err = apierrors.NewGenerateNameConflict(q.t.GroupResource(), obj.GetName(), 1)
	}
	if existing := q.s.stored(q.t, q.Namespace, obj.GetName()); existing != nil && existing.Object.GetDeletionTimestamp() != nil {
		err.ErrStatus.Message = "object is being deleted: " + err.ErrStatus.Message
	}
	return err
}

// insert stores a new object that mutating admission has passed. It returns errRaced if the name is taken.
func (q *request) insert(obj resource.Object, options writeOptions) (*store.Record, error) {
	obj.SetUID(q.s.options.NewUID())
	obj.SetCreationTimestamp(resource.Now())
	if err := rest.EnsureObjectNamespaceMatchesRequestNamespace(q.Namespace, obj); err != nil {
		return nil, err
	}
	builtin.Attribute(obj, q.user)
	q.t.Rules.Prepare(q.ctx, "", obj, nil)
	if err := q.check(obj, nil); err != nil {
		return nil, err
	}
	if err := q.consult(write{obj: obj, options: options.forAdmission(true), dryRun: options.isDryRun()}); err != nil {
		return nil, err
	}
	if q.Verb == "create" && !options.isDryRun() && obj.GetResourceVersion() != "" && obj.GetResourceVersion() != "0" {
		return nil, storage.ErrResourceVersionSetOnCreate
	}
	if q.s.stored(q.t, q.Namespace, obj.GetName()) != nil {
		return nil, errRaced
	}
	return q.save(nil, obj, options.isDryRun())
}

// save replaces the stored record old with obj, unless nothing changes, and returns what a read would now give.
func (q *request) save(old *store.Record, obj resource.Object, dryRun bool) (*store.Record, error) {
	next, err := q.s.toStorage(q.ctx, q.t, obj)
	switch {
	case err != nil:
		return nil, err
	case old != nil && resource.Equal(next.Object, old.Object):
		if next = old; q.s.stored(q.t, q.Namespace, obj.GetName()) != old {
			return nil, errRaced
		}
	case !dryRun:
		if _, err = q.s.commit(q.ctx, q.t, old, next); err != nil {
			return nil, err
		}
	}
	views, err := q.s.views(q.ctx, q.t, []*store.Record{next})
	return views[0], err
}
