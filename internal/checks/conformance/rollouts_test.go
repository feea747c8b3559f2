package conformance

import (
	"context"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
	"github.com/reconsim/reconsim/internal/cluster/controlplane"
)

const (
	rolloutFile   = "testdata/rollouts.yaml"
	recordingFile = "testdata/rollouts.recorded.yaml"
)

// A rollout makes some objects, and then edits the first of them, each time after all has come to rest.
type rollout struct {
	Name string `json:"name"`
	// Each object has the path of its collection, with @ for the namespace.
	Objects []struct {
		Path string `json:"path"`
		Body object `json:"body"`
	} `json:"objects"`
	Edits []object `json:"edits"`
}

// A stretch is what followed the creation or one edit.
type stretch struct {
	// Statuses has the counts that the first object went through.
	Statuses []string `json:"statuses"`
	// End describes every object of the namespace once all was at rest.
	End []string `json:"end"`
}

func readYAML[T any](t *testing.T, file string) (content T) {
	data, err := os.ReadFile(file)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	NewWithT(t).Expect(yaml.Unmarshal(data, &content)).To(Succeed())
	return content
}

// counts gives, for each kind, the fields of status that a stretch follows.
var counts = map[string]string{
	"Deployment":  "replicas updatedReplicas readyReplicas availableReplicas",
	"StatefulSet": "replicas updatedReplicas readyReplicas availableReplicas",
	"DaemonSet":   "desiredNumberScheduled currentNumberScheduled updatedNumberScheduled numberAvailable",
	"Job":         "active succeeded failed",
}

// described gives, for each collection, the fields that describe an object at rest.
var described = map[string]string{
	"apis/apps/v1/@/deployments":                "metadata.generation metadata.annotations status",
	"apis/apps/v1/@/replicasets":                "metadata.annotations metadata.labels spec.replicas spec.selector status.replicas status.availableReplicas",
	"apis/apps/v1/@/statefulsets":               "status",
	"apis/apps/v1/@/daemonsets":                 "status",
	"apis/apps/v1/@/controllerrevisions":        "metadata.labels revision",
	"apis/batch/v1/@/jobs":                      "status",
	"apis/policy/v1/@/poddisruptionbudgets":     "status",
	"api/v1/@/pods":                             "metadata.generateName spec.hostname spec.subdomain spec.volumes spec.containers.0.image status.phase",
	"api/v1/@/persistentvolumeclaims":           "metadata.name metadata.labels metadata.ownerReferences.0.kind",
	"api/v1/@/endpoints":                        "metadata.labels subsets.0.ports subsets.0.addresses.0.targetRef.kind subsets.0.notReadyAddresses",
	"apis/discovery.k8s.io/v1/@/endpointslices": "metadata.labels ports endpoints.0.conditions endpoints.1.conditions endpoints.2.conditions",
}

var (
	// byChance matches times, and the hashes of templates, which differ between implementations.
	byChance = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:]+Z|\b[bcdf4-9]{7,10}\b`)
	// unchosen matches fields that depend on the way there.
	unchosen = regexp.MustCompile(`"(last\w+Time|terminatingReplicas|deprecated.daemonset.template.generation)":("[^"]*"|null|\d+),?`)
)

func (t Target) describeAll(ctx context.Context, g Gomega, namespace string) (lines []string) {
	for _, collection := range slices.Sorted(maps.Keys(described)) {
		reply, err := t.send(ctx, request{path: "/" + strings.Replace(collection, "@", "namespaces/"+namespace, 1)})
		g.Expect(err).NotTo(HaveOccurred())
		for _, item := range digList(reply, "body.items") {
			line := collection[strings.LastIndex(collection, "/")+1:]
			for field := range strings.FieldsSeq(described[collection]) {
				if value := dig(item, field); value != nil {
					line += " " + field[strings.LastIndex(field, ".")+1:] + "=" + strings.TrimSpace(encode(value))
				}
			}
			lines = append(lines, strings.ReplaceAll(byChance.ReplaceAllString(unchosen.ReplaceAllString(line, ""), "*"), `"`, ""))
		}
	}
	slices.Sort(lines)
	return lines
}

// play runs a rollout in a namespace of its name. All is at rest when nothing has changed for calm.
func (r rollout) play(t *testing.T, target Target, calm time.Duration) (stretches []stretch) {
	g := NewWithT(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	must := func(req request) object {
		reply, err := target.send(ctx, req)
		g.Expect(reply, err).To(HaveKeyWithValue("code", BeNumerically("<", 300)))
		return reply
	}
	within := func(path string) string { return "/" + strings.Replace(path, "@", "namespaces/"+r.Name, 1) }
	must(request{method: "POST", path: "/api/v1/namespaces", body: object{"metadata": object{"name": r.Name}}})
	watch := func(path string) *stream {
		reply, err := target.open(ctx, request{path: within(path) + "?watch=1&resourceVersion=0"}) //nolint:bodyclose // The stream closes it.
		g.Expect(err).NotTo(HaveOccurred())
		return follow(reply.Body)
	}
	subject, pods := watch(r.Objects[0].Path), watch("api/v1/@/pods")
	finish := func() {
		var s stretch
		for busy := true; busy; {
			time.Sleep(calm)
			events := subject.take()
			busy = len(pods.take())+len(events) > 0
			for _, event := range events {
				var numbers []string
				for field := range strings.FieldsSeq(counts[dig(event, "object.kind").(string)]) {
					numbers = append(numbers, strings.Replace(fmt.Sprint(dig(event, "object.status."+field)), "<nil>", "0", 1))
				}
				s.Statuses = slices.Compact(append(s.Statuses, strings.Join(numbers, "/")))
			}
		}
		s.End = target.describeAll(ctx, g, r.Name)
		stretches = append(stretches, s)
	}
	for _, o := range slices.Backward(r.Objects) {
		must(request{method: "POST", path: within(o.Path), body: o.Body})
	}
	finish()
	for _, edit := range r.Edits {
		must(request{method: "PATCH", path: within(r.Objects[0].Path) + "/" + dig(r.Objects[0].Body, "metadata.name").(string), contentType: "application/merge-patch+json", body: edit})
		finish()
	}
	return stretches
}

// agree demands the same end, and every real status in its order. There may be a few others between
// them, since a real controller misses a state when two changes reach it at once.
func agree(g Gomega, ours, recorded []stretch) {
	g.Expect(ours).To(HaveLen(len(recorded)))
	for i, want := range recorded {
		g.Expect(ours[i].End).To(HaveExactElements(want.End), "at rest after %d edits", i)
		rest := ours[i].Statuses
		for _, status := range want.Statuses {
			at := slices.Index(rest, status)
			g.Expect(at).NotTo(Equal(-1), "after %d edits the statuses are\n%v, and the real ones\n%v", i, ours[i].Statuses, want.Statuses)
			rest = rest[at+1:]
		}
		g.Expect(rest).To(BeEmpty())
		g.Expect(len(ours[i].Statuses)).To(BeNumerically("<=", len(want.Statuses)+3))
	}
}

func TestRollouts(t *testing.T) {
	recorded := readYAML[map[string][]stretch](t, recordingFile)
	for _, r := range readYAML[[]rollout](t, rolloutFile) {
		t.Run(r.Name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				server := apiserver.New(apiserver.Options{})
				draws := 0 // Pods that start together must not be ready together.
				_, stop := controlplane.Start(server, func() time.Duration { draws++; return time.Duration(1+draws%5) * time.Second })
				defer stop()
				ours := r.play(t, Target{URL: "http://simulated", Transport: handlerTransport{server}}, 10*time.Second)
				agree(NewWithT(t), ours, recorded[r.Name])
			})
		})
	}
}
