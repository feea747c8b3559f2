package bridge

import (
	"net/http"
	"reflect"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
	"github.com/reconsim/reconsim/internal/cluster/link"
)

func object(t *testing.T, resource schema.GroupResource, manifest string) *stored {
	t.Helper()
	o := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(manifest), o); err != nil {
		t.Fatal(err)
	}
	return &stored{o, resource, o.GetName()}
}

func TestWebhooksLeadToTheFrontAndReadAsWritten(t *testing.T) {
	f := front{url: "https://127.0.0.1:1", certificate: []byte("ours"), written: map[string]map[string]any{}}
	resource := schema.GroupResource{Group: admissionGroup, Resource: "validatingwebhookconfigurations"}
	written := object(t, resource, `{kind: K, webhooks: [
  {timeoutSeconds: 3, clientConfig: {caBundle: dGhlaXJz, service: {namespace: ns, name: svc, port: 9443, path: /a}}},
  {timeoutSeconds: 10, clientConfig: {url: "https://hooks.test/b"}}]}`)
	request := &link.Request{Info: apiserver.Info{Resource: resource.WithVersion("v1")}, Header: http.Header{}}
	if err := request.SetObject(written.Unstructured); err != nil {
		t.Fatal(err)
	}
	for range 2 { // The second time is an update of what was read.
		if err := f.reroute(request); err != nil {
			t.Fatal(err)
		}
		sent := &stored{Unstructured: request.Object(), resource: resource}
		hooks := hooksIn(resource, sent.Object)
		for i, want := range []string{"/webhook/3/svc.ns.svc:9443/a", "/webhook/10/hooks.test/b"} {
			if got := addressOf(hooks[i]); got != f.url+want || !f.routed(hooks[i]) {
				t.Errorf("webhook %d leads to %s", i, got)
			}
		}
		if got := f.asWritten(sent); !reflect.DeepEqual(got, written.Unstructured) {
			t.Errorf("it reads as %v", got)
		}
	}
}

func TestChores(t *testing.T) {
	maps := schema.GroupResource{Resource: "configmaps"}
	const (
		marked    = `deletionTimestamp: "2020-01-01T00:00:00Z"`
		dependent = `{kind: ConfigMap, metadata: {namespace: ns, name: b, uid: b, ownerReferences: [{apiVersion: v1, kind: ConfigMap, uid: a, blockOwnerDeletion: true}]}}`
	)
	owner := func(more string) *stored {
		return object(t, maps, `{kind: ConfigMap, metadata: {namespace: ns, name: a, uid: a, `+more+`}}`)
	}
	closing := object(t, namespaces, `{kind: Namespace, metadata: {name: ns, uid: ns, `+marked+`}, spec: {finalizers: [kubernetes]}}`)
	for name, c := range map[string]struct {
		objects []*stored
		want    []string
	}{
		"a live owner":        {[]*stored{owner(""), object(t, maps, dependent)}, nil},
		"no owner":            {[]*stored{object(t, maps, dependent)}, []string{"collect ConfigMap ns/b"}},
		"a blocked owner":     {[]*stored{owner(marked + ", finalizers: [foregroundDeletion]"), object(t, maps, dependent)}, []string{"collect ConfigMap ns/b"}},
		"an unblocked owner":  {[]*stored{owner(marked + ", finalizers: [foregroundDeletion]")}, []string{"release ConfigMap ns/a"}},
		"an orphaning owner":  {[]*stored{owner(marked + ", finalizers: [orphan]"), object(t, maps, dependent)}, []string{"orphan dependents of ConfigMap ns/a"}},
		"a namespace":         {[]*stored{closing, owner("")}, []string{"empty Namespace ns"}},
		"a namespace on hold": {[]*stored{closing, owner(marked + ", finalizers: [example.com/x]")}, nil},
	} {
		objects := map[string]*stored{}
		for _, o := range c.objects {
			objects[o.key] = o
		}
		var got []string
		for _, chore := range newGraph(objects, map[schema.GroupKind]apiserver.Resource{{Kind: "ConfigMap"}: {Namespaced: true}}).chores() {
			got = append(got, chore.task)
		}
		if !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
