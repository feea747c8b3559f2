package servers

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/reconsim/reconsim/fakeremote"
	"github.com/reconsim/reconsim/internal/checks/fixture"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim"
)

// newNames is a server that greets, and then takes a line of "+name" or "-name".
func newNames() http.Handler {
	var mu sync.Mutex
	names := map[string]bool{}
	serve := func(conn net.Conn) {
		defer func() { _ = conn.Close() }()
		_, _ = fmt.Fprintln(conn, "hello")
		if line, err := bufio.NewReader(conn).ReadString('\n'); err == nil {
			mu.Lock()
			if names[strings.TrimSpace(line[1:])] = true; line[0] == '-' {
				delete(names, strings.TrimSpace(line[1:]))
			}
			mu.Unlock()
			_, _ = fmt.Fprintln(conn, "done")
		}
	}
	return fakeremote.FromListener(func(l net.Listener) error {
		for {
			conn, err := l.Accept()
			if err != nil {
				return err
			}
			go serve(conn)
		}
	}, func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Collect(maps.Keys(names))
	})
}

func tell(sign string) func(context.Context, string) error {
	return func(ctx context.Context, name string) error {
		conn, err := sim.Dial(ctx, "tcp", "names.test:7000")
		if err != nil {
			return err
		}
		defer func() { _ = conn.Close() }()
		var greeting, answer string
		if _, err = fmt.Fscanln(conn, &greeting); err == nil {
			_, err = fmt.Fprintln(conn, sign+name)
		}
		if err == nil {
			_, err = fmt.Fscanln(conn, &answer)
		}
		return err
	}
}

func TestAFakeThatListens(t *testing.T) {
	findsTheLeak(t, keeper{add: tell("+"), remove: tell("-")}, "", `^names.test: [ab] is left`, sim.Remote{Hosts: []string{"names.test"}, New: newNames})
}

func healthServer() *grpc.Server {
	server := grpc.NewServer()
	grpc_health_v1.RegisterHealthServer(server, health.NewServer())
	return server
}

func checkHealth(ctx context.Context, _ string) error {
	conn, err := grpc.NewClient("passthrough:///10.0.0.1:9000", grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, address string) (net.Conn, error) { return sim.Dial(ctx, "tcp", address) }))
	if err != nil {
		return err
	}
	_, err = grpc_health_v1.NewHealthClient(conn).Check(ctx, &grpc_health_v1.HealthCheckRequest{})
	return errors.Join(err, conn.Close())
}

// A call that failed would be tried for ever, which breaks settles.
func TestGRPC(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	server := healthServer()
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()
	k := keeper{add: checkHealth, remove: checkHealth}
	for remotes, h := range map[string]sim.Harness{
		"": k.harness(sim.Remote{Hosts: []string{"*:9000"}, New: func() http.Handler { return healthServer() }}),
		fmt.Sprintf("remotes: [{hosts: ['*:9000'], server: {protocol: grpc, address: '%s', reset: 'true'}}]", listener.Addr()): k.harness(),
	} {
		result, err := h.Check(load(t, remotes+"\nfaults: none"+twoWidgets), sim.Options{Runs: 2, NoShrink: true})
		NewWithT(t).Expect(result, err).To(HaveField("Verdict", sim.Pass), result.String)
	}
}

func send(method string) func(context.Context, string) error {
	return func(ctx context.Context, name string) error {
		req, err := http.NewRequestWithContext(ctx, method, "https://files.test/"+name, nil)
		if err != nil {
			return err
		}
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			return err
		}
		if resp.StatusCode != http.StatusOK {
			err = errors.New(resp.Status)
		}
		return errors.Join(err, resp.Body.Close())
	}
}

func TestARealHTTPServer(t *testing.T) {
	dir := t.TempDir()
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		if path := filepath.Join(dir, filepath.Base(req.URL.Path)); req.Method == http.MethodPut {
			_ = os.WriteFile(path, nil, 0o600)
		} else {
			_ = os.Remove(path)
		}
	}))
	defer server.Close()
	remotes := fmt.Sprintf("remotes: [{hosts: [files.test], server: {protocol: http, address: '%s', list: ls %s, reset: rm -f %[2]s/*}}]", server.Listener.Addr(), dir)
	findsTheLeak(t, keeper{add: send(http.MethodPut), remove: send(http.MethodDelete)}, remotes, `^files.test: [ab] is left`)
}

func TestAServerWhoseAnswersVaryIsNamed(t *testing.T) {
	var count atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, count.Add(1)) }))
	defer server.Close()
	s := load(t, fmt.Sprintf("remotes: [{hosts: [files.test], server: {protocol: http, address: '%s', reset: 'true'}}]\nfaults: none", server.Listener.Addr())+twoWidgets)
	result, err := poolOf(t, keeper{add: send(http.MethodPut), remove: send(http.MethodDelete)}.harness()).Search(t.Context(), s, search.Options{Runs: 1})
	NewWithT(t).Expect(result, err).To(HaveField("Exercised.VaryingServers", ConsistOf("files.test")))
}

func TestAServerThatCannotBeUsed(t *testing.T) {
	for server, says := range map[string]string{
		"protocol: redis, address: '192.0.2.1:6379'":       "must be a port on loopback",
		"protocol: redis, address: 'db.example.com:6379'":  "must be a port on loopback",
		"protocol: redis, address: '0.0.0.0:6379'":         "must be a port on loopback",
		"protocol: http, address: 'localhost:1'":           `needs "reset"`,
		"protocol: grpc":                                   `needs "address" or "command"`,
		"protocol: postgress":                              `did you mean "postgres"`,
		"protocol: redis, address: '[::1]:1', command: sh": "not both",
	} {
		_, err := scenarios.Parse("s.yaml", []byte(fixture.Text("s", "remotes: [{hosts: [db], server: {"+server+"}}]"+twoWidgets)))
		NewWithT(t).Expect(err).To(MatchError(And(MatchRegexp(`^s.yaml:\d+: `), ContainSubstring(says))))
	}
	_, err := keeper{}.harness().Check(load(t, "remotes: [{hosts: [db], server: {protocol: http, command: 'echo no licence; exit 1'}}]"+twoWidgets), sim.Options{Runs: 1})
	NewWithT(t).Expect(err).To(MatchError(MatchRegexp(`s.yaml:\d+: cannot use the server of db: it has exited; it printed: no licence`)))
}
