package widgets

import (
	"context"
	"errors"
	"net"
	"net/http"
	"testing"

	"github.com/jarcoal/httpmock"
	. "github.com/onsi/gomega"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"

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

func TestAFakeThatListens(t *testing.T) {
	ledger := sim.Remote{Hosts: []string{"ledger:9000"}, New: func() http.Handler {
		server := grpc.NewServer()
		healthpb.RegisterHealthServer(server, health.NewServer())
		return server
	}}
	h := harness
	h.Remotes = []sim.Remote{ledger}
	h.Test(t, "testdata/cluster.yaml", func(c *sim.Cluster) {
		g := NewWithT(c)
		conn, err := grpc.NewClient("passthrough:///ledger:9000", grpc.WithTransportCredentials(insecure.NewCredentials()),
			grpc.WithContextDialer(func(ctx context.Context, address string) (net.Conn, error) { return sim.Dial(ctx, "tcp", address) }))
		g.Expect(err).NotTo(HaveOccurred())
		answer, err := healthpb.NewHealthClient(conn).Check(c.Context(), &healthpb.HealthCheckRequest{})
		g.Expect(errors.Join(err, conn.Close())).To(Succeed())
		g.Expect(answer.GetStatus()).To(Equal(healthpb.HealthCheckResponse_SERVING))
	})
}
