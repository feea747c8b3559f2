package sim_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconsim/reconsim/internal/checks/fixture"
	"github.com/reconsim/reconsim/sim"
	"github.com/reconsim/reconsim/sim/trace"
)

const thingsDocument = `openapi: 3.0.0
paths:
  /things:
    get:
      parameters: [{name: page, in: query}]
      responses: {200: {content: {application/json: {schema: {properties: {items: {type: array}, next_page: {type: integer}}}}}}}
  /things/{id}: {get: {}, put: {requestBody: {}}, delete: {responses: {204: {}}}}
  /things/{id}/polish: {post: {}}
  /teams/{id}: {get: {}}
  /teams/{id}/members: {get: {}, post: {}}
`

// documented returns a remote with thingsDocument and more fields.
func documented(more string) string {
	GinkgoHelper()
	path := filepath.Join(GinkgoT().TempDir(), "api.yaml")
	Expect(os.WriteFile(path, []byte(thingsDocument), 0o600)).To(Succeed())
	return "remotes: [{hosts: [api.test, eu.test], openapi: " + path + more + "}]\n"
}

// sized is work that puts a widget's size in its thing, at a host.
func sized(host string) work {
	return func(_ context.Context, _ client.Client, w *fixture.Widget) (ctrl.Result, error) {
		body, _ := json.Marshal(map[string]any{"size": w.Spec.Size})
		req, _ := http.NewRequest(http.MethodPut, "https://"+host+"/things/"+w.Name, strings.NewReader(string(body)))
		resp, err := http.DefaultClient.Do(req)
		if err == nil && resp.StatusCode >= http.StatusBadRequest {
			err = errors.New(resp.Status)
		}
		if resp != nil {
			err = errors.Join(err, resp.Body.Close())
		}
		return ctrl.Result{}, err
	}
}

func calling(method, url string) work {
	return func(context.Context, client.Client, *fixture.Widget) (ctrl.Result, error) {
		return ctrl.Result{}, call(http.DefaultClient, method, url)
	}
}

var _ = Describe("a remote from an OpenAPI document", func() {
	It("passes an operator that cleans up, under every fault", func() {
		passes(check(widgets(sized("api.test"), thing(http.MethodDelete)), documented("")+threeWidgets+settle, 20))
	})

	It("names the host at which a leak was made", func() {
		r := breaks(check(widgets(sized("eu.test"), nil), documented("")+oneWidget, 1), "no-leaks", "eu.test: /things/a is left")
		Expect(r.Violations[0].Message).NotTo(ContainSubstring("api.test"))
	})

	It("gives no verdict on a call that it does not model, until the scenario answers it", func() {
		h := widgets(calling(http.MethodPost, "https://api.test/things/a/polish"), nil)
		r := check(h, documented("")+oneWidget, 1)
		Expect(r.Verdict).To(Equal(sim.Inconclusive))
		Expect(r.String()).To(ContainSubstring("the operation POST api.test/things/*/polish"))
		passes(check(h, documented(", operations: [{call: POST /things/*/polish, status: 204}]")+oneWidget, 1))
	})

	It("does not pass an operator that waits for something which the remote was not said to hold", func() {
		polls := func(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
			_, err := calling(http.MethodGet, "https://api.test/teams/main/members")(ctx, c, w)
			return ctrl.Result{RequeueAfter: time.Minute}, err
		}
		r := check(widgets(polls, nil), documented("")+noFaults+oneWidget, 1)
		Expect(r.Verdict).To(Equal(sim.Inconclusive))
		Expect(r.String()).To(ContainSubstring("the remote resource api.test/teams/main"))
		passes(check(widgets(polls, nil), documented(", holds: {/teams/main: {}}")+noFaults+oneWidget, 1))
	})

	DescribeTable("is reached by the faults of declared remotes", func(fault string) {
		lists := func(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
			_, err := sized("api.test")(ctx, c, w)
			if err == nil && !strings.Contains(fmt.Sprint(things()), w.Name) {
				panic("it is not there")
			}
			return ctrl.Result{}, err
		}
		r := passes(check(widgets(lists, thing(http.MethodDelete)), documented("")+"faults: ["+fault+"]\n"+threeWidgets, 10))
		Expect(r.Warnings).To(ContainElement(HaveField("Property", "stays-up")))
	}, Entry("lag", "remote-lag"), Entry("pages", "remote-pages"))
})

var _ = Describe("what a remote holds", func() {
	h := widgets(sized("api.test"), thing(http.MethodDelete))
	const resource = "apiVersion: reconsim/v1, kind: RemoteResource, "
	resized := oneWidget + fixture.Apply("a", "2")

	It("can be asserted and awaited", func() {
		passes(check(h, cloud+resized+"\n  - await: {"+resource+"metadata: {name: /things/*}, fields: {size: 2}}\n  - absent: {"+resource+"name: /things/b}", 5))
		breaks(check(h, cloud+resized+"\n  - assert: {"+resource+"metadata: {name: 'api.test: /things/a'}, fields: {size: 1}}", 1), "assert", "api.test: /things/a", "fields.size")
		breaks(check(h, cloud+oneWidget+"\n  - absent: {"+resource+"name: /things/a}", 1), "assert", "api.test: /things/a exists")
	})

	It("is seen by rules, after each edit", func() {
		passes(check(h, cloud+"rules: [{name: follows, kind: Widget, eventually: 'resources.exists(r, r.fields.size == self.spec.size)'}]\n"+resized, 5))
		breaks(check(h, cloud+"rules: [{name: small, always: 'resources.all(r, r.fields.size < 2)'}]\n"+resized, 1), "small", "after PUT api.test/things/a")
	})
})

var _ = Describe("a remote in the cluster", func() {
	const remote = "remotes: [{hosts: [service/default/*], collections: [{name: things, path: /things, ids: client}]}]\n"
	const server = `steps:
  - apply: {apiVersion: v1, kind: Service, metadata: {name: db}, spec: {selector: {app: db}, ports: [{port: 443}]}}
  - workload: {kind: Pod, name: db, outcome: hold}
  - apply: {apiVersion: v1, kind: Pod, metadata: {name: db, labels: {app: db}}, spec: {containers: [{name: db, image: db}]}}`

	It("answers only while a Pod is ready, and ends with its Service", func() {
		r := passes(checkWith(widgets(sized("db.default.svc.cluster.local"), nil), remote+noFaults+server+fixture.Apply("a", "1")+
			"\n  - wait: 5s\n  - workload: {kind: Pod, name: db, outcome: run}"+settle, sim.Options{Seed: 1, Runs: 1}))
		calls := stepsWhere(r.Trace(), func(s *trace.Step) bool { return s.Kind == trace.Remote })
		Expect(calls[0].Error).To(ContainSubstring("no Pod is ready at db.default.svc"))
		Expect(r.Trace().Inventory(r.Trace().Outcome)).To(HaveKey("db.default.svc: /things/a"))
		Expect(r.Trace().Inventory(r.Trace().Last())).To(BeEmpty())
	})
})
