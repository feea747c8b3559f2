package bridge

import (
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"

	etcdpb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconsim/reconsim/internal/cluster/link"
)

const admissionGroup = admissionregistrationv1.GroupName

var (
	crds       = schema.GroupResource{Group: "apiextensions.k8s.io", Resource: "customresourcedefinitions"}
	namespaces = schema.GroupResource{Resource: "namespaces"}
)

// store follows etcd. One watch there gives every write of every kind in order,
// and etcd's revision says when none is missing.
type store struct {
	etcd     etcdpb.KVClient
	revision int64
	// objects is keyed as etcd is.
	objects map[string]*stored
	log     []change
	// reconfigured is set by a change to a CRD, a role or a webhook.
	reconfigured bool
}

type stored struct {
	*unstructured.Unstructured
	resource schema.GroupResource
	key      string
}

// change is a write. before is nil for a creation, and after for a removal.
type change struct {
	revision      int64
	before, after *stored
}

func (c change) object() *stored {
	if c.after != nil {
		return c.after
	}
	return c.before
}

// everything is the key, and the end of the range, that stand for all keys.
var everything = []byte{0}

func (b *Bridge) openStore() error {
	conn, err := grpc.NewClient("passthrough:///"+strings.TrimPrefix(b.cluster.Etcd, "http://"), grpc.WithNoProxy(),
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)))
	if err != nil {
		return err
	}
	b.closers = append(b.closers, conn.Close)
	s := &b.store
	s.etcd, s.objects = etcdpb.NewKVClient(conn), map[string]*stored{}
	all, err := s.etcd.Range(b.ctx, &etcdpb.RangeRequest{Key: everything, RangeEnd: everything})
	if err != nil {
		return fmt.Errorf("reading etcd: %w", err)
	}
	for _, pair := range all.Kvs {
		b.take(string(pair.Key), pair.Value, pair.ModRevision)
	}
	s.revision, s.log = all.Header.Revision, nil
	writes, err := etcdpb.NewWatchClient(conn).Watch(b.ctx)
	if err != nil {
		return fmt.Errorf("watching etcd: %w", err)
	}
	go b.followStore(writes)
	return writes.Send(&etcdpb.WatchRequest{RequestUnion: &etcdpb.WatchRequest_CreateRequest{
		CreateRequest: &etcdpb.WatchCreateRequest{Key: everything, RangeEnd: everything, StartRevision: s.revision + 1},
	}})
}

func (b *Bridge) followStore(writes etcdpb.Watch_WatchClient) {
	for {
		batch, err := writes.Recv()
		if err != nil {
			b.fail(fmt.Errorf("watching etcd: %w", err))
			return
		}
		b.post(func() {
			for _, event := range batch.Events {
				b.take(string(event.Kv.Key), event.Kv.Value, event.Kv.ModRevision)
			}
		})
	}
}

// take records the new value of a key. That of a removed key is empty.
func (b *Bridge) take(key string, value []byte, revision int64) {
	s := &b.store
	c := change{revision: revision, before: s.objects[key]}
	s.revision = revision
	delete(s.objects, key)
	// The server also keeps things here that it does not serve.
	if o := (&unstructured.Unstructured{}); o.UnmarshalJSON(value) == nil {
		if resource, served := b.catalog.kinds[o.GroupVersionKind().GroupKind()]; served {
			o.SetResourceVersion(strconv.FormatInt(revision, 10))
			if resource.GroupResource() == crds {
				b.modernize(o)
			}
			c.after = &stored{o, resource.GroupResource(), key}
			s.objects[key] = c.after
		}
	}
	if c.object() != nil {
		s.log = append(s.log, c)
		b.announce(c)
	}
}

// announce tells the run, its watches and the wait for the controllers of a change.
func (b *Bridge) announce(c change) {
	o := c.object()
	told := link.Change{Resource: o.resource, Namespace: o.GetNamespace(), Name: o.GetName(), Revision: c.revision, Origin: b.originOf(o)}
	if c.after != nil {
		told.Object = b.front.asWritten(o)
	}
	b.turn.Changes = append(b.turn.Changes, told)
	for _, w := range b.watches {
		if w.sees(c) {
			w.owed++
		}
	}
	if told.Origin == link.Housekeeping {
		return
	}
	b.controllers.notice(c)
	if o.resource == crds {
		b.listResources()
	}
	if o.resource == crds || o.resource.Group == admissionGroup || o.resource.Group == rbacv1.GroupName {
		b.store.reconfigured = true
	}
	for _, hook := range hooksIn(o.resource, o.Object) {
		if !b.front.routed(hook) {
			b.fail(fmt.Errorf("the run changes the webhook of %s %s by a patch that cannot be pointed at the operator", o.GetKind(), o.GetName()))
		}
	}
}

func (b *Bridge) originOf(o *stored) link.Origin {
	if op := b.current; op != nil {
		// The group is left out because Events have two.
		info := op.request.Info
		if info.Resource.Resource == o.resource.Resource && info.Namespace == o.GetNamespace() &&
			(info.Name == "" || info.Name == o.GetName()) && op.request.Method != http.MethodGet {
			return link.Caused
		}
	}
	if o.resource == crds || b.catalog.kinds[o.GroupVersionKind().GroupKind()].Custom {
		return link.Spontaneous
	}
	return link.Housekeeping
}

// sync waits until every write so far has been taken in, and every CRD has been
// accepted or refused.
func (b *Bridge) sync() {
	latest, err := b.store.etcd.Range(b.ctx, &etcdpb.RangeRequest{Key: everything})
	if err != nil {
		b.fail(fmt.Errorf("reading etcd: %w", err))
		return
	}
	b.demand("report its writes", func() bool { return b.store.revision >= latest.Header.Revision })
	b.demand("establish a CRD", func() bool { return !b.catalog.pending })
}
