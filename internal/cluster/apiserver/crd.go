package apiserver

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/builtin"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/custom"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/discovery"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/store"
	"github.com/reconsim/reconsim/internal/cluster/memo"
)

type crd = apiextensionsv1.CustomResourceDefinition

// establishGroupOf does the work of the naming and establishing controllers,
// under the lock, after a write to a CRD. That may have freed a name that another was refused.
func (s *Server) establishGroupOf(ctx context.Context, written *store.Record) error {
	if err := s.establish(ctx, written.Key); err != nil {
		return err
	}
	for _, other := range s.crdsBeside(written.Object.(*crd)) {
		if !apihelpers.IsCRDConditionTrue(other, apiextensionsv1.NamesAccepted) {
			if err := s.establish(ctx, other.Name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Server) crdsBeside(of *crd) (others []*crd) {
	for _, record := range s.read(builtin.CRDs.GroupResource()).List(store.Range{}) {
		if other := record.Object.(*crd); other.Spec.Group == of.Spec.Group && other.Name != of.Name {
			others = append(others, other)
		}
	}
	return others
}

func (s *Server) establish(ctx context.Context, name string) error {
	record := s.read(builtin.CRDs.GroupResource()).Get(name)
	if record == nil {
		s.serve(name, discovery.Entry{})
		return nil
	}
	current := record.Object.(*crd)
	next := *current
	next.Status = custom.Establish(current, s.crdsBeside(current))
	if err := s.serveCRD(&next); err != nil || reflect.DeepEqual(next.Status, current.Status) {
		return err
	}
	established, err := crdRecord(&next, record.Unstructured.Object)
	if err == nil {
		s.apply(ctx, builtin.CRDs, record, established)
	}
	return err
}

// crdRecord makes the record of a CRD whose spec, the costly part, is already in content.
func crdRecord(obj *crd, content map[string]any) (_ *store.Record, err error) {
	content = maps.Clone(content)
	if content[resource.Status], err = runtime.DefaultUnstructuredConverter.ToUnstructured(&obj.Status); err != nil {
		return nil, err
	}
	return store.NewRecord(builtin.CRDs, obj, content)
}

// compiledSpecs spares an installed CRD the encoding of its spec, by which
// definitions are found. Stored specs are immutable, so an address identifies one.
var compiledSpecs = memo.New[*apiextensionsv1.CustomResourceDefinitionVersion, *custom.Definition](512)

func (s *Server) serveCRD(obj *crd) (err error) {
	if !apihelpers.IsCRDConditionTrue(obj, apiextensionsv1.Established) {
		s.serve(obj.Name, discovery.Entry{})
		return nil
	}
	definition, ok := compiledSpecs.Get(&obj.Spec.Versions[0])
	if !ok || !sameNames(definition.CRD.Status.AcceptedNames, obj.Status.AcceptedNames) {
		if definition, err = custom.Compile(obj, obj.Status.AcceptedNames); err != nil {
			return err
		}
		compiledSpecs.Put(&obj.Spec.Versions[0], definition)
	}
	s.serve(obj.Name, discovery.Entry{Definition: definition, Terminating: apihelpers.IsCRDConditionTrue(obj, apiextensionsv1.Terminating)})
	if s.webhooks.TrustConverter(obj.Name, custom.CABundle(obj)) {
		s.endWatchesOf(obj.Name)
	}
	return nil
}

func sameNames(a, b apiextensionsv1.CustomResourceDefinitionNames) bool {
	return a.Plural == b.Plural && a.Singular == b.Singular && a.Kind == b.Kind && a.ListKind == b.ListKind &&
		slices.Equal(a.ShortNames, b.ShortNames) && slices.Equal(a.Categories, b.Categories)
}

// serve puts a CRD in the catalog, or withdraws it. If its definition changes, its
// watches end. Its objects stay in storage, as they do in etcd.
func (s *Server) serve(name string, entry discovery.Entry) {
	previous := s.catalog.Definition(name)
	if previous != nil && entry.Definition != nil && previous.Source == entry.Source {
		entry.Definition = previous
	}
	if s.catalog = s.catalog.With(name, entry); entry.Definition != previous {
		s.endWatchesOf(name)
	}
}

func (s *Server) endWatchesOf(crdName string) {
	plural, group, _ := strings.Cut(crdName, ".")
	table := s.table(schema.GroupResource{Group: group, Resource: plural})
	for _, w := range table.watches {
		w.end()
	}
	table.watches, table.servedSince = nil, s.revision
}

func (s *Server) crdIsTerminating(t *resource.Type) bool {
	record := s.stored(builtin.CRDs, "", t.Resource+"."+t.Group)
	return record != nil && apihelpers.IsCRDConditionTrue(record.Object.(*crd), apiextensionsv1.Terminating)
}
