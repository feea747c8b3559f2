package widgets

import (
	"net/http"
	"testing"

	"github.com/jarcoal/httpmock"
	. "github.com/onsi/gomega"

	"github.com/reconsim/reconsim/fakeremote"
	"github.com/reconsim/reconsim/fakeremote/newrelic"
	"github.com/reconsim/reconsim/sim"
)

func TestOtherRemotes(t *testing.T) {
	mocked := sim.Remote{Hosts: []string{"api.widgets.test"}, New: func() http.Handler {
		transport := httpmock.NewMockTransport()
		transport.RegisterResponder("GET", "https://api.widgets.test/status", httpmock.NewStringResponder(200, "ok"))
		return fakeremote.FromTransport(transport)
	}}
	alerts := sim.Remote{Hosts: newrelic.Hosts(), New: func() http.Handler { return newrelic.New() }}
	h := harness
	h.Remotes = []sim.Remote{mocked, alerts}
	h.Test(t, "testdata/cluster.yaml", func(c *sim.Cluster) {
		g := NewWithT(c)
		g.Expect(http.Get("https://api.widgets.test/status")).To(HaveHTTPBody("ok"))                                       //nolint:bodyclose // The matcher closes it.
		g.Expect(http.Get("https://api.newrelic.com/v2/alerts_policies.json")).To(HaveHTTPStatus(http.StatusUnauthorized)) //nolint:bodyclose // It is in memory.
	})
}
