package apiserver_test

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
)

func TestATokenActsAsItsAccountWhileItLasts(t *testing.T) {
	const account, secret = "/api/v1/namespaces/default/serviceaccounts/a", "/api/v1/namespaces/default/secrets/s"
	for name, end := range map[string]func(cluster){
		"it expires":       func(cluster) { time.Sleep(3 * time.Minute) },
		"its account goes": func(c cluster) { c.must(http.MethodDelete, account, "") },
		"its Secret goes":  func(c cluster) { c.must(http.MethodDelete, secret, "") },
	} {
		synctest.Test(t, func(t *testing.T) {
			c := newCluster(t, apiserver.Options{},
				manifest(`{"apiVersion":"v1","kind":"ServiceAccount","metadata":{"name":"a"}}`),
				manifest(`{"apiVersion":"v1","kind":"Secret","metadata":{"name":"s"}}`),
				manifest(`{"apiVersion":"rbac.authorization.k8s.io/v1","kind":"RoleBinding","metadata":{"name":"b"},
					"roleRef":{"kind":"ClusterRole","name":"view"},"subjects":[{"kind":"ServiceAccount","name":"a"}]}`))
			issued := c.must(http.MethodPost, account+"/token", `{"spec":{"expirationSeconds":600,"boundObjectRef":{"apiVersion":"v1","kind":"Secret","name":"s"}}}`)
			expect := func(path string, code int) {
				t.Helper()
				r := httptest.NewRequest(http.MethodGet, path, nil)
				r.Header.Set("Authorization", "Bearer "+fieldOf(issued.Objects[0], "status", "token").(string))
				if got := c.Handle(r).Code; got != code {
					t.Errorf("until %s: GET %s answers %d, want %d", name, path, got, code)
				}
			}
			time.Sleep(9 * time.Minute)
			expect(configMaps, http.StatusOK)
			expect(secret, http.StatusForbidden)
			end(c)
			expect(configMaps, http.StatusUnauthorized)
		})
	}
}
