package incluster

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

type cluster []*unstructured.Unstructured

func (c cluster) List(resource schema.GroupResource, namespace string) []*unstructured.Unstructured {
	return slices.DeleteFunc(slices.Clone(c), func(o *unstructured.Unstructured) bool {
		return strings.ToLower(o.GetKind())+"s" != resource.Resource || namespace != "" && o.GetNamespace() != namespace
	})
}

func (cluster) Get(schema.GroupResource, string, string) *unstructured.Unstructured { return nil }

func TestResolve(t *testing.T) {
	pod := func(n, ready string) string {
		return `{apiVersion: v1, kind: Pod, metadata: {name: db-` + n + `, namespace: shop, labels: {app: db},
 ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, uid: set, controller: true}]},
 spec: {hostname: db-` + n + `, subdomain: db}, status: {podIP: 10.0.0.` + n + `, conditions: [{type: Ready, status: "` + ready + `"}]}}`
	}
	var c cluster
	for _, text := range []string{
		pod("0", "False"), pod("1", "True"),
		`{apiVersion: v1, kind: Service, metadata: {name: db, namespace: shop}, spec: {clusterIP: 10.96.0.5, selector: {app: db}}}`,
		`{apiVersion: v1, kind: Service, metadata: {name: idle, namespace: shop}, spec: {selector: {app: other}}}`,
	} {
		o := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(text), o); err != nil {
			t.Fatal(err)
		}
		c = append(c, o)
	}
	shared, second := Target{Server{Home: "set"}, "db.shop.svc", true}, Target{Server{"set", "db-1"}, "db-1.shop.pod", true}
	for _, test := range []struct {
		pattern, hosts string
		want           Target
		matched        bool
	}{
		{"service/shop/*", "db db.shop DB.shop.svc.cluster.local. 10.96.0.5 db-1.db.shop.svc 10.0.0.1", shared, true},
		{"service/shop/*", "idle.shop db-0.db.shop.svc later.shop.svc", Target{}, true},
		{"service/*/*", "example.com api.example.com 10.0.0.9", Target{}, false},
		{"service/other/*", "db.shop.svc", Target{}, false},
		{"pod/*/db-*", "10.0.0.1 10-0-0-1.shop.pod.cluster.local db-1.db.shop.svc", second, true},
		{"pod/*/db-*", "10.0.0.0 db-2.db.shop.svc", Target{}, true},
		{"pod/*/*", "db.shop.svc", Target{}, false},
	} {
		pattern, _ := Parse(test.pattern)
		for host := range strings.FieldsSeq(test.hosts) {
			if got, matched := pattern.Resolve(c, host); got != test.want || matched != test.matched {
				t.Errorf("%s at %s: got %v, %v", test.pattern, host, got, matched)
			}
		}
	}
	if got := PatternOf(c[0], "10.0.0.0") + " " + PatternOf(c[2], "db.shop.svc"); got != "pod/shop/db-* service/shop/db" {
		t.Errorf("the patterns are %s", got)
	}
}
