package project

import (
	"crypto/tls"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconsim/reconsim/scenarios"
)

func samplesOf(t *testing.T, p *Project) []scenarios.Object {
	t.Helper()
	return load(t, p)[0].Explore.Samples
}

func TestChoosesSamples(t *testing.T) {
	const good = "{size: 3}"
	for name, c := range map[string]struct {
		more      files
		want      []string
		described string
	}{
		"from the schema": {nil, []string{"Widget widget-sample"}, "made from the schema"},
		"a mistake is named, with its line": {
			files{"samples/a.yaml": widget("a", good) + "---\napiVersion: example.com/v1\n\tkind: Widget\n"}, []string{"Widget a"}, "unreadable samples/a.yaml: line 7: ",
		},
		"old line ends": {files{"samples/a.yaml": strings.ReplaceAll(widget("a", good)+"---\n"+widget("b", good), "\n", "\r")}, []string{"Widget a", "Widget b"}, "samples/a.yaml"},
		"two at most, each once": {files{
			"samples/a.yaml": widget("a", good), "samples/a2.yaml": widget("a", good), "samples/bbb.yaml": widget("b", good) + "---\n" + widget("c", good),
		}, []string{"Widget a", "Widget b"}, "2 more in samples"},
		"examples before tests":  {files{"examples/long.yaml": widget("a", good), "test/b.yaml": widget("b", good)}, []string{"Widget a"}, "1 more in test"},
		"examples before a stub": {files{"examples/a.yaml": widget("a", good), "samples/b.yaml": widget("b", "{foo: bar}")}, []string{"Widget a"}, "examples/a.yaml"},
		"from Markdown": {files{"README.md": "Run:\n```sh\ncat <<EOF | kubectl apply -f -\n" + widget("a", good) + "EOF\n```\n"},
			[]string{"Widget a"}, "README.md"},
		"from a List": {files{"samples/l.json": `{"apiVersion": "v1", "kind": "List", "items": [
			{"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "a"}, "spec": {"size": 3}}]}`}, []string{"Widget a"}, "l.json"},
		"beside a template": {files{"samples/a.yaml": widget("{{ .Name }", good) + "---\n" + widget("a", good)}, []string{"Widget a"}, "a.yaml"},
		"with placeholders": {files{"samples/a.yaml": widget("MY_NAME", "{size: <your size>}")}, []string{"Widget my-name"}, "placeholders filled in"},
		"not one that is refused": {files{"samples/a.yaml": widget("a", "{size: 1}"), "samples/b.yaml": widget("b", good)},
			[]string{"Widget b"}, "spec.size: Invalid value"},
		"those that it names first": {files{
			"crds/widget.yaml": crd("Widget", open) + "---\n" + crd("Shelf", open), "cmd/types.go": "package main\ntype Shelf struct{}",
			"samples/a.yaml":   widget("a", "{shelf: top}"),
			"samples/top.yaml": strings.ReplaceAll(widget("low", "{}")+"---\n"+widget("top", "{}"), "Widget", "Shelf"),
		}, []string{"Shelf top", "Widget a", "Shelf low"}, "top.yaml"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			p := bare(sized).with(c.more).read(t, Options{})
			g.Expect(names(samplesOf(t, p))).To(Equal(c.want))
			g.Expect(p.Describe()).To(ContainSubstring(c.described))
		})
	}
}

func TestNamedSamplesAreAllTaken(t *testing.T) {
	mine := widget("x", "{size: 3}") + "---\n" + widget("w", "{size: 3}") + "---\n" + widget("z", "{size: 3}")
	p := kubebuilder().with(files{"mine.yaml": mine}).read(t, Options{Samples: []string{"mine.yaml"}})
	NewWithT(t).Expect(names(samplesOf(t, p))).To(Equal([]string{"Widget x", "Widget w", "Widget z"}))
}

func TestASampleFromTheSchemaMeetsItsRules(t *testing.T) {
	p := bare(`{type: object, required: [code, source, target], properties: {
		code: {type: string, pattern: "^w-[0-9]{3}(x|yy)$"},
		source: {type: object, x-kubernetes-validations: [{rule: "has(self.url)"}], properties: {depth: {type: integer}, url: {type: string}}},
		target: {type: object, x-kubernetes-validations: [{rule: "has(self.kept)"}], properties: {kept: {type: boolean}}}}}`).read(t, Options{})
	NewWithT(t).Expect(samplesOf(t, p)[0].Object["spec"]).To(Equal(map[string]any{
		"code": "w-111x", "source": map[string]any{"url": "https://example.com"}, "target": map[string]any{"kept": false},
	}))
}

func TestMakesWhatSamplesName(t *testing.T) {
	g := NewWithT(t)
	spec := `{type: object, x-kubernetes-preserve-unknown-fields: true, properties: {
		login: {type: object, properties: {secretName: {type: string}, userKey: {type: string, default: user}}},
		secretName: {type: string, description: The Secret that will be created.}}}`
	s := load(t, bare(spec).with(files{
		"samples/a.yaml": widget("a", `{token: {secretKeyRef: {name: cloud, key: api-key, namespace: vault}}, login: {secretName: login}, tlsSecret: tls,
			configMapRef: {name: settings}, secretName: result, writeSecretRef: {name: out}, otherSecretRef: {name: shown}}`),
		"samples/secret.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: shown}, data: {own: <in base64>}}",
	}).read(t, Options{}))[0]
	samples := s.Explore.Samples
	g.Expect(names(samples)).To(ConsistOf("Widget a", "Secret vault/cloud", "Secret login", "Secret tls", "Secret shown", "ConfigMap settings"))
	g.Expect(names(s.Install)).To(ContainElement("Namespace vault"))
	g.Expect(named(t, samples, "Secret vault/cloud").Object["stringData"]).To(HaveKey("api-key"))
	g.Expect(named(t, samples, "Secret login").Object["stringData"]).To(HaveKey("user"))
	g.Expect(named(t, samples, "Secret shown").Object["data"]).To(HaveKey("own"))
	pair := named(t, samples, "Secret tls").Object
	g.Expect(tls.X509KeyPair([]byte(textAt(pair, "stringData", "tls.crt")), []byte(textAt(pair, "stringData", "tls.key")))).Error().NotTo(HaveOccurred())
}

func TestSamplesGoWhereTheOperatorLooks(t *testing.T) {
	g := NewWithT(t)
	g.Expect(load(t, kubebuilder().read(t, Options{}))[0].Explore.Namespace).To(Equal("samples"))

	explore := load(t, plain().with(files{
		"deploy/operator.yaml": deployment + "        env: [{name: WATCH_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}]\n",
		"deploy/a_cr.yaml":     widget("a, namespace: elsewhere", "{size: 3}"),
	}).read(t, Options{}))[0].Explore
	g.Expect(explore.Namespace).To(Equal("shop-system"))
	g.Expect(names(explore.Samples)).To(Equal([]string{"Widget a"}))

	installed := load(t, bare(sized).with(files{"docs/use.md": "```\n{apiVersion: v1, kind: Namespace, metadata: {name: x, labels: {example.com/managed: full, team: a}}}\n```\n" +
		"```\n" + widget("a, namespace: <team>", "{size: 3}") + "```\n"}).read(t, Options{}))[0].Install
	g.Expect(named(t, installed, "Namespace team").GetLabels()).To(Equal(map[string]string{"example.com/managed": "full"}))
}

func TestWatchedKindsGetObjects(t *testing.T) {
	g := NewWithT(t)
	p := bare(open).with(files{"samples/a.yaml": widget("a", `{targetRef: {kind: Deployment, name: web},
		nodeSelector: {matchLabels: {pool: a}, matchExpressions: [{key: zone, operator: In, values: [west]}]},
		template: {namespaceSelector: {matchLabels: {only: pods}}}}`)}).read(t, Options{})
	watch := func(apiVersion, kind string) bool {
		return p.AddWatched(schema.FromAPIVersionAndKind(apiVersion, kind))
	}
	g.Expect(watch("v1", "Node")).To(BeTrue())
	g.Expect(watch("v1", "Node")).To(BeFalse())
	g.Expect(watch("apps/v1", "Deployment")).To(BeTrue())
	g.Expect(watch("v1", "Namespace")).To(BeFalse())
	s := load(t, p)[0]
	g.Expect(named(t, s.Install, "Node selected-node-1").GetLabels()).To(Equal(map[string]string{"pool": "a", "zone": "west"}))
	g.Expect(names(s.Explore.Samples)).To(Equal([]string{"Deployment web", "Widget a"}))
}

func TestObjectsThatASampleActsOn(t *testing.T) {
	g := NewWithT(t)
	p := kubebuilder().with(files{
		"README.md":       "To have it copied:\n\n    kubectl -n shop annotate secrets s1 example.com/copy=always\n",
		"examples/c.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: c, labels: {example.com/watch: 'yes', app: c}}}",
	}).read(t, Options{})
	for _, kind := range []string{"Secret", "ConfigMap"} {
		g.Expect(p.AddWatched(schema.FromAPIVersionAndKind("v1", kind))).To(BeTrue(), kind)
	}
	g.Expect(p.AddStandIn(schema.FromAPIVersionAndKind("authorization.k8s.io/v1", "SelfSubjectAccessReview"))).To(BeFalse(), "it is served, though not stored")
	g.Expect(p.AddListed(schema.FromAPIVersionAndKind("apps/v1", "Deployment"))).To(BeTrue())
	g.Expect(p.AddSchedule()).To(BeTrue())
	g.Expect(p.AddSchedule()).To(BeFalse())
	all := load(t, p)
	samples := all[0].Explore.Samples
	g.Expect(named(t, samples, "Secret opted-in-secret").GetAnnotations()).To(Equal(map[string]string{"example.com/copy": "always"}))
	g.Expect(named(t, samples, "ConfigMap opted-in-configmap").GetLabels()).To(Equal(map[string]string{"example.com/watch": "yes"}))
	g.Expect(all[1].Name).To(Equal(Schedule))
	g.Expect(fmt.Sprint(all[1].Steps)).To(And(ContainSubstring("apply Deployment samples/listed-deployment"), HaveSuffix("apply Widget samples/a settle timer timer]")))
}

func TestAnOperatorWithoutCRDs(t *testing.T) {
	g := NewWithT(t)
	p := files{"go.mod": goMod, "main.go": managerMain}.read(t, Options{})
	g.Expect(load(t, p)[0].Explore).To(BeNil())
	g.Expect(p.Describe()).To(ContainSubstring("--samples"))
	for kind := range plainBodies {
		for _, r := range p.now.cluster.server.Resources() {
			if r.Kind == kind {
				g.Expect(p.AddWatched(r.GroupVersion().WithKind(kind))).To(BeTrue(), kind)
			}
		}
	}
	g.Expect(samplesOf(t, p)).To(HaveLen(len(plainBodies)))
}

func TestSkipOffersAnother(t *testing.T) {
	g := NewWithT(t)
	p := kubebuilder().with(files{"examples/b.yaml": widget("b", "{size: 3}")}).read(t, Options{})
	skip := func(name string) bool {
		return p.Skip(scenarios.Target{APIVersion: "example.com/v1", Kind: "Widget", Namespace: "samples", Name: name}, "the webhook says no")
	}
	g.Expect(skip("b")).To(BeFalse())
	g.Expect(skip("a")).To(BeTrue())
	g.Expect(names(samplesOf(t, p))).To(Equal([]string{"Widget b"}))
	g.Expect(p.Describe()).To(ContainSubstring("Widget a (config/samples/widget.yaml): the webhook says no"))
	g.Expect(skip("b")).To(BeTrue())
	g.Expect(skip("widget-sample")).To(BeTrue())
	g.Expect(load(t, p)[0].Explore).To(BeNil())
}
