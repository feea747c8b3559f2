package apiserver

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/admission"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/builtin"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/store"
)

// errRaced says that an object changed while a write to it was being admitted. The write starts again.
var errRaced = errors.New("the object changed during the write")

// read returns a table to read from, under the lock.
func (s *Server) read(gr schema.GroupResource) *store.Table {
	if t := s.tables[gr]; t != nil {
		return &t.Table
	}
	return nil
}

// table returns a table to write to or watch, under the lock.
func (s *Server) table(gr schema.GroupResource) *table {
	t := s.tables[gr]
	if t == nil {
		t = &table{servedSince: firstRevision}
		s.tables[gr] = t
	}
	return t
}

func (s *Server) stored(t *resource.Type, namespace, name string) *store.Record {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.read(t.Storage.GroupResource()).Get(store.Key(namespace, name))
}

func (s *Server) storedIn(t *resource.Type, namespace string) []*store.Record {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.read(t.Storage.GroupResource()).List(store.Within(namespace))
}

// commit replaces old with next, either of which may be nil, if old is still
// current. It returns the revision of the write.
func (s *Server) commit(ctx context.Context, t *resource.Type, old, next *store.Record) (int64, error) {
	if t.ConvertsRemotely {
		s.convertForWatches(ctx, t, next)
	}
	// The caller may have gone while a webhook was being asked.
	if err := ctx.Err(); err != nil {
		return 0, apierrors.NewTimeoutError("request did not complete within requested timeout - "+err.Error(), 0)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.read(t.Storage.GroupResource()).Get(cmp.Or(old, next).Key) != old {
		return 0, errRaced
	}
	// Another Service may have taken an address meanwhile.
	if t == builtin.Services && next != nil {
		if errs := s.addresses.Assign(serviceOf(next)); len(errs) > 0 {
			return 0, invalid(t, next.Object, errs)
		}
	}
	revision := s.apply(ctx, t, old, next)
	if t == builtin.CRDs {
		return revision, s.establishGroupOf(ctx, cmp.Or(next, old))
	}
	return revision, nil
}

// apply makes a write, under the lock, and tells everyone who depends on it.
func (s *Server) apply(ctx context.Context, t *resource.Type, old, next *store.Record) int64 {
	s.revision++
	if next != nil {
		version := s.revision
		if s.options.KeepVersions {
			if given, err := strconv.ParseInt(next.Object.GetResourceVersion(), 10, 64); err == nil {
				version, s.revision = given, max(s.revision, given)
			}
		}
		next.Stamp(version)
	}
	gr := t.Storage.GroupResource()
	table, change := s.table(gr), store.Change{Revision: s.revision, Old: old, New: next}
	table.Apply(change)
	switch t {
	case builtin.Services:
		s.addresses.Record(serviceOf(old), serviceOf(next))
	case builtin.MutatingWebhooks:
		s.mutating = hooksIn(table)
	case builtin.ValidatingWebhooks:
		s.validating = hooksIn(table)
	}
	table.watches = slices.DeleteFunc(table.watches, func(w *Watch) bool { return !w.offer(change) })
	told := Change{Resource: gr, Revision: s.revision, Old: objectOf(old), New: objectOf(next)}
	if next != nil {
		told.Typed = next.Object
	}
	for _, observer := range s.observers {
		observer(ctx, told)
	}
	return s.revision
}

func serviceOf(record *store.Record) *corev1.Service {
	if record == nil {
		return nil
	}
	return record.Object.(*corev1.Service)
}

func hooksIn(configurations *table) (hooks []admission.Hook) {
	for _, record := range configurations.List(store.Range{}) {
		hooks = append(hooks, admission.Hooks(record.Object)...)
	}
	return hooks
}

// convertForWatches calls the conversion webhook while blocking is still allowed.
// If that fails, the watches that needed it expire when they are offered the change.
func (s *Server) convertForWatches(ctx context.Context, t *resource.Type, next *store.Record) {
	if next == nil {
		return
	}
	var versions []*resource.Type
	s.mu.Lock()
	for _, w := range s.table(t.Storage.GroupResource()).watches {
		if !slices.Contains(versions, w.t) {
			versions = append(versions, w.t)
		}
	}
	s.mu.Unlock()
	for _, version := range versions {
		_, _ = s.views(ctx, version, []*store.Record{next})
	}
}

// toStorage returns the record to keep for a valid object of version t.
func (s *Server) toStorage(ctx context.Context, t *resource.Type, obj resource.Object) (_ *store.Record, err error) {
	if t == t.Storage {
		obj, err = t.Rules.Canonical(obj)
	} else if obj, err = t.Storage.Convert(ctx, &s.webhooks, obj); err == nil {
		obj, err = t.Storage.Rules.Refresh(obj)
	}
	if err != nil {
		return nil, err
	}
	return store.NewRecord(t.Storage, obj, nil)
}

// view returns a stored record as version t shows it. Like a read from etcd, it
// always asks the conversion webhook, and so fails while that is down.
func (s *Server) view(ctx context.Context, t *resource.Type, record *store.Record) (*store.Record, error) {
	if record == nil {
		return nil, nil
	}
	if view := record.View(t); view != nil && !needsWebhook(t, record) {
		return view, nil
	}
	views := []*store.Record{record}
	err := s.convert(ctx, t, views, []int{0})
	return views[0], err
}

// views is view for a list. Like a watch cache, it converts each record only once.
func (s *Server) views(ctx context.Context, t *resource.Type, records []*store.Record) ([]*store.Record, error) {
	var missing []int
	for i, record := range records {
		if view := record.View(t); view != nil {
			records[i] = view
		} else {
			missing = append(missing, i)
		}
	}
	return records, s.convert(ctx, t, records, missing)
}

func needsWebhook(t *resource.Type, record *store.Record) bool {
	return t.ConvertsRemotely && record.Type.Version != t.Version
}

// convert replaces the chosen records with their views.
func (s *Server) convert(ctx context.Context, t *resource.Type, records []*store.Record, chosen []int) (err error) {
	objs := make([]resource.Object, len(chosen))
	var foreign []resource.Object
	for n, i := range chosen {
		objs[n] = records[i].Object
		// The CRD may have changed since the write: reading prunes and defaults by the new schema.
		if own := t.In(records[i].Type.GroupVersion()); own != nil && own != records[i].Type {
			if objs[n], err = own.Rules.Refresh(objs[n]); err != nil {
				return err
			}
		}
		if records[i].Type.GroupVersion() != t.GroupVersion() {
			foreign = append(foreign, objs[n])
		}
	}
	if len(foreign) > 0 {
		if foreign, err = t.Rules.Convert(ctx, &s.webhooks, foreign); err != nil {
			return err
		}
	}
	for n, i := range chosen {
		if records[i].Type.GroupVersion() != t.GroupVersion() {
			objs[n], foreign = foreign[0], foreign[1:]
		}
		view, err := store.NewRecord(t, objs[n], nil)
		if err != nil {
			return err
		}
		records[i].KeepView(view)
		records[i] = view
	}
	return nil
}
