package apiserver_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
)

func TestAnApplyWithSeveralMisfitsIsAlwaysRefusedInTheSameWords(t *testing.T) {
	c := newCluster(t, apiserver.Options{})
	for path, test := range map[string]struct{ body, want string }{
		widgets: {
			`{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":"w"},"spec":{"c":1,"b":1,"a":1}}`,
			"Kind=Widget): .spec.a: field not declared in schema",
		},
		configMaps: {
			`{"apiVersion":"v1","kind":"ConfigMap","data":{"b":{"k":"v"},"a":1},"metadata":{"name":"w","ownerReferences":[{"uid":"u","y":1,"x":1}]}}`,
			"Kind=ConfigMap): errors:\n  .data.a: expected string, got &value.valueUnstructured{Value:1}\n" +
				`  .data.b: expected string, got &value.valueUnstructured{Value:map[string]interface {}{"k":"v"}}` + "\n" +
				`  .metadata.ownerReferences[uid="u"].x: field not declared in schema`,
		},
	} {
		for range 30 {
			r := httptest.NewRequest(http.MethodPatch, path+"/w?fieldManager=test", strings.NewReader(test.body))
			r.Header.Set("Content-Type", "application/apply-patch+yaml")
			if status := c.Handle(r).Status; status == nil || !strings.HasSuffix(status.Message, test.want) {
				t.Fatalf("%s: got %v, want a message that ends in %s", path, status, test.want)
			}
		}
	}
}
