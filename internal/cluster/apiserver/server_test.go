package apiserver_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
)

var widgetResource = schema.GroupResource{Group: "example.com", Resource: "widgets"}

func fieldOf(obj *unstructured.Unstructured, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(obj.Object, path...)
	return value
}

var _ = Describe("manifests", func() {
	It("gives each server its own copy of what is installed", func() {
		a, b := newCluster(GinkgoTB(), apiserver.Options{}), newCluster(GinkgoTB(), apiserver.Options{})
		const crd = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.example.com"
		changed := a.must(http.MethodPatch, crd, `{"metadata":{"labels":{"a":"b"}},"spec":{"names":{"shortNames":["wd"]}}}`).Objects[0]
		untouched := b.must(http.MethodGet, crd, "").Objects[0]
		Expect(untouched.GetUID()).NotTo(Equal(changed.GetUID()))
		Expect(untouched.GetLabels()).To(BeEmpty())
		Expect(string(a.must(http.MethodGet, "/apis/example.com/v1", "").Body)).To(ContainSubstring(`"wd"`))
		Expect(string(b.must(http.MethodGet, "/apis/example.com/v1", "").Body)).NotTo(ContainSubstring(`"wd"`))
	})

	It("refuses an invalid object and an unknown kind", func() {
		c := newCluster(GinkgoTB(), apiserver.Options{})
		Expect(c.Install(c.ctx, manifest(strings.Replace(widget, `"size":1`, `"size":-1`, 1)))).To(MatchError(ContainSubstring("spec.size")))
		Expect(c.Install(c.ctx, manifest(`{"apiVersion":"a/v1","kind":"B"}`))).To(MatchError(meta.IsNoMatchError, "no match"))
	})

	It("replaces a CRD, ends its watches and applies its new defaults on read", func() {
		c := newCluster(GinkgoTB(), apiserver.Options{}, manifest(widget))
		watch := c.must(http.MethodGet, widgets+"?watch=true", "").Watch
		Expect(drain(watch)).To(Equal([]string{"ADDED w"}))
		Expect(c.Install(c.ctx, widgetCRD)).To(Succeed())
		Expect(watch.Ended()).To(BeFalse())

		newer := widgetCRD.DeepCopy()
		version := fieldOf(newer, "spec", "versions").([]any)[0].(map[string]any)
		Expect(unstructured.SetNestedMap(version, map[string]any{"type": "string", "default": "new"},
			"schema", "openAPIV3Schema", "properties", "spec", "properties", "mode")).To(Succeed())
		Expect(c.Install(c.ctx, newer)).To(Succeed())
		Expect(watch.Ended()).To(BeTrue())
		Expect(fieldOf(c.must(http.MethodGet, widgets+"/w", "").Objects[0], "spec", "mode")).To(Equal("new"))
	})

	It("ties an installed Job to its UID, and keeps an installed Service's address", func() {
		const service = `{"apiVersion":"v1","kind":"Service","metadata":{"name":"s"},"spec":{"ports":[{"port":80}]}}`
		c := newCluster(GinkgoTB(), apiserver.Options{}, manifest(service), manifest(`{"apiVersion":"batch/v1","kind":"Job","metadata":{"name":"j"},
			"spec":{"template":{"spec":{"restartPolicy":"Never","containers":[{"name":"c","image":"i"}]}}}}`))
		job := c.Get(schema.GroupResource{Group: "batch", Resource: "jobs"}, "default", "j")
		Expect(fieldOf(job, "spec", "selector", "matchLabels")).To(ConsistOf(string(job.GetUID())))

		services := schema.GroupResource{Resource: "services"}
		address := fieldOf(c.Get(services, "default", "s"), "spec", "clusterIP")
		Expect(address).To(HavePrefix("10.96."))
		Expect(c.Install(c.ctx, manifest(strings.Replace(service, "80", "81", 1)))).To(Succeed())
		Expect(fieldOf(c.Get(services, "default", "s"), "spec", "clusterIP")).To(Equal(address))
		clash := fmt.Sprintf(`{"metadata":{"name":"t"},"spec":{"clusterIP":%q,"ports":[{"port":80}]}}`, address)
		Expect(c.send(http.MethodPost, "/api/v1/namespaces/default/services", clash).Status.Message).To(ContainSubstring("already allocated"))
	})

	It("lets an object from a shortened dump be updated, but not spoilt further", func() {
		c := newCluster(GinkgoTB(), apiserver.Options{})
		Expect(c.Restore(c.ctx, manifest(`{"apiVersion":"v1","kind":"PersistentVolume","metadata":{"name":"v","finalizers":["a/b"]}}`))).To(Succeed())
		c.must(http.MethodPatch, "/api/v1/persistentvolumes/v", `{"metadata":{"finalizers":null}}`)
		spoilt := c.send(http.MethodPatch, "/api/v1/persistentvolumes/v", `{"spec":{"storageClassName":"A"}}`)
		Expect(spoilt.Status.Details.Causes).To(ConsistOf(HaveField("Field", "spec.storageClassName")))
	})

	It("restores a terminating object, which goes with its last finalizer", func() {
		c := newCluster(GinkgoTB(), apiserver.Options{})
		Expect(c.Restore(c.ctx, manifest(`{"apiVersion":"example.com/v1","kind":"Widget","spec":{"size":1},"status":{"observedGeneration":6},"metadata":
			{"name":"w","uid":"u","generation":7,"resourceVersion":"9999","deletionTimestamp":"2020-01-01T00:00:00Z","finalizers":["a/b"]}}`))).To(Succeed())
		restored := c.Get(widgetResource, "default", "w")
		Expect(restored.GetUID()).To(BeEquivalentTo("u"))
		Expect(restored.GetGeneration()).To(BeEquivalentTo(7))
		Expect(restored.GetResourceVersion()).NotTo(Equal("9999"))
		Expect(fieldOf(restored, "status", "observedGeneration")).To(BeEquivalentTo(6))
		c.must(http.MethodPatch, widgets+"/w", `{"metadata":{"finalizers":null}}`)
		Expect(c.List(widgetResource, "")).To(BeEmpty())
	})
})

var _ = Describe("a write that waits in a webhook", func() {
	var c cluster
	// meanwhile runs once, inside the next webhook call.
	var meanwhile func()
	BeforeEach(func() {
		c = newCluster(GinkgoTB(), apiserver.Options{Webhooks: allowing(func(r *http.Request, _ *admissionv1.AdmissionRequest) {
			Expect(r.URL.String()).To(Equal("https://hooks.system.svc:443/validate?timeout=10s"))
			if run := meanwhile; run != nil {
				meanwhile = nil
				run()
			}
		})}, widgetWebhook)
		c.must(http.MethodPost, widgets, widget)
	})
	addFinalizer := func() { c.must(http.MethodPatch, widgets+"/w", `{"metadata":{"finalizers":["a/b"]}}`) }

	It("applies a patch again to what was written meanwhile", func() {
		meanwhile = addFinalizer
		patched := c.must(http.MethodPatch, widgets+"/w", `{"spec":{"size":2}}`).Objects[0]
		Expect(patched.GetFinalizers()).To(ConsistOf("a/b"))
		Expect(fieldOf(patched, "spec", "size")).To(BeEquivalentTo(2))
	})

	It("turns an update into a conflict", func() {
		body := string(c.must(http.MethodGet, widgets+"/w", "").Body)
		meanwhile = addFinalizer
		Expect(c.send(http.MethodPut, widgets+"/w", strings.Replace(body, `"size":1`, `"size":2`, 1)).Code).To(Equal(http.StatusConflict))
	})

	It("lets a finalizer that was added meanwhile hold a delete", func() {
		meanwhile = addFinalizer
		c.must(http.MethodDelete, widgets+"/w", "")
		Expect(c.Get(widgetResource, "default", "w").GetDeletionTimestamp()).NotTo(BeNil())
	})

	It("writes nothing if its caller has gone", func() {
		c.ctx, meanwhile = context.WithCancel(c.ctx)
		Expect(c.send(http.MethodDelete, widgets+"/w", "").Code).To(Equal(http.StatusGatewayTimeout))
		Expect(c.List(widgetResource, "")).To(HaveLen(1))
	})
})

var _ = Describe("writes", func() {
	It("never give two Services one node port, even if both wait in a webhook", func() {
		const services, service = "/api/v1/namespaces/default/services", `{"metadata":{"name":%q},"spec":{"type":"NodePort","ports":[{"port":80,"nodePort":30080}]}}`
		hook := widgetWebhook.DeepCopy()
		fieldOf(hook, "webhooks").([]any)[0].(map[string]any)["rules"] = []any{map[string]any{
			"apiGroups": []any{""}, "apiVersions": []any{"v1"}, "resources": []any{"services"}, "operations": []any{"CREATE"},
		}}
		var c cluster
		c = newCluster(GinkgoTB(), apiserver.Options{Webhooks: allowing(func(_ *http.Request, r *admissionv1.AdmissionRequest) {
			if r.Name == "slow" {
				c.must(http.MethodPost, services, fmt.Sprintf(service, "quick"))
			}
		})}, hook)
		Expect(c.send(http.MethodPost, services, fmt.Sprintf(service, "slow")).Status.Message).To(ContainSubstring("already allocated"))
	})

	It("reach observers in order, unless they change nothing", func() {
		c := newCluster(GinkgoTB(), apiserver.Options{})
		var seen []string
		c.Observe(func(_ context.Context, change apiserver.Change) {
			seen = append(seen, fmt.Sprint(change.Resource, change.Old != nil, change.New != nil))
		})
		c.must(http.MethodPost, widgets, widget)
		c.must(http.MethodPatch, widgets+"/w", `{"spec":{"size":1}}`)
		c.must(http.MethodPatch, widgets+"/w?dryRun=All", `{"spec":{"size":3}}`)
		c.must(http.MethodPatch, widgets+"/w", `{"spec":{"size":2}}`)
		c.must(http.MethodDelete, widgets+"/w", "")
		Expect(seen).To(Equal([]string{"widgets.example.com false true", "widgets.example.com true true", "widgets.example.com true false"}))
	})

	It("lose nothing when they come at once", func() {
		c := newCluster(GinkgoTB(), apiserver.Options{}, manifest(widget))
		var writers sync.WaitGroup
		for i := range 40 {
			writers.Go(func() { c.send(http.MethodPatch, widgets+"/w", fmt.Sprintf(`{"spec":{"options":{"k%d":"v"}}}`, i)) })
		}
		writers.Wait()
		Expect(fieldOf(c.Get(widgetResource, "default", "w"), "spec", "options")).To(HaveLen(41))
	})

	It("are judged afresh when the same content meets another history or other metadata", func() {
		c := newCluster(GinkgoTB(), apiserver.Options{}, manifest(widget))
		c.must(http.MethodPatch, widgets+"/w?dryRun=All", `{"spec":{"size":2}}`)
		Expect(c.send(http.MethodPatch, widgets+"/w", `{"metadata":{"labels":{"a":"b c"}},"spec":{"size":2}}`).Code).To(Equal(http.StatusUnprocessableEntity))
		c.must(http.MethodPatch, widgets+"/w", `{"spec":{"size":3}}`)
		Expect(c.send(http.MethodPatch, widgets+"/w", `{"spec":{"size":2}}`).Status.Message).To(ContainSubstring("may not shrink"))
	})

	It("list several errors in the same order every time", func() {
		c := newCluster(GinkgoTB(), apiserver.Options{})
		const bad = `{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":"w","labels":{"a":"1 1","b":"2 2","c":"3 3"}},
			"spec":{"size":-1,"color":"pink","tags":1,"options":{"a":1,"b":2}}}`
		first := c.send(http.MethodPost, widgets, bad)
		Expect(len(first.Status.Details.Causes)).To(BeNumerically(">=", 8))
		for range 30 {
			Expect(string(c.send(http.MethodPost, widgets, bad).Body)).To(Equal(string(first.Body)))
		}
	})

	It("try another generated name after a clash", func() {
		suffixes := []string{"aaaaa", "aaaaa", "bbbbb"}
		c := newCluster(GinkgoTB(), apiserver.Options{NameSuffix: func(string) (next string) {
			next, suffixes = suffixes[0], suffixes[1:]
			return next
		}})
		c.must(http.MethodPost, configMaps, `{"metadata":{"generateName":"c-"}}`)
		Expect(c.must(http.MethodPost, configMaps, `{"metadata":{"generateName":"c-"}}`).Objects[0].GetName()).To(Equal("c-bbbbb"))
	})
})

var _ = Describe("a watch", func() {
	var c cluster
	BeforeEach(func() { c = newCluster(GinkgoTB(), apiserver.Options{}, manifest(widget)) })

	It("marks its opening state, and signals later events", func() {
		watch := c.must(http.MethodGet, widgets+"?watch=true&sendInitialEvents=true&allowWatchBookmarks=true&resourceVersionMatch=NotOlderThan", "").Watch
		for range 2 {
			event, _ := watch.Peek()
			Expect(event.Initial).To(BeTrue())
			watch.Pop()
		}
		signals := 0
		watch.OnReady(func() { signals++ })
		c.must(http.MethodDelete, widgets+"/w", "")
		Expect(signals).To(Equal(1))
		event, _ := watch.Peek()
		Expect(event.Initial).To(BeFalse())
		Expect(event.Object.GetResourceVersion()).To(Equal(fmt.Sprint(event.Revision)))
	})

	It("drops its queue when it is expired", func() {
		watch := c.must(http.MethodGet, widgets+"?watch=true", "").Watch
		Expect(string(watch.Expire())).To(And(HavePrefix(`{"type":"ERROR"`), ContainSubstring(`"code":410`)))
		c.must(http.MethodDelete, widgets+"/w", "")
		Expect(drain(watch)).To(BeEmpty())
		Expect(watch.Ended()).To(BeTrue())
	})

	It("cannot start from a version that the history has forgotten", func() {
		old, recent := c.Get(widgetResource, "default", "w").GetResourceVersion(), ""
		for i := range 1100 {
			recent = c.Get(widgetResource, "default", "w").GetResourceVersion()
			c.must(http.MethodPatch, widgets+"/w", fmt.Sprintf(`{"metadata":{"labels":{"n":"%d"}}}`, i))
		}
		Expect(drain(c.must(http.MethodGet, widgets+"?watch=true&resourceVersion="+old, "").Watch)).To(Equal([]string{"ERROR"}))
		Expect(drain(c.must(http.MethodGet, widgets+"?watch=true&resourceVersion="+recent, "").Watch)).To(Equal([]string{"MODIFIED w"}))
		Expect(c.send(http.MethodGet, widgets+"?resourceVersionMatch=Exact&resourceVersion="+old, "").Code).To(Equal(http.StatusGone))
	})
})

var _ = Describe("RBAC", func() {
	It("gathers a ClusterRole into the default roles that aggregate it", func() {
		c := newCluster(GinkgoTB(), apiserver.Options{}, manifest(`{"apiVersion":"rbac.authorization.k8s.io/v1","kind":"RoleBinding",
			"metadata":{"name":"b"},"roleRef":{"kind":"ClusterRole","name":"admin"},"subjects":[{"kind":"ServiceAccount","name":"op"}]}`))
		c.ctx = apiserver.WithUser(c.ctx, &user.DefaultInfo{Name: "system:serviceaccount:default:op"})
		c.must(http.MethodGet, "/apis", "")
		c.must(http.MethodGet, configMaps, "")
		Expect(c.send(http.MethodGet, widgets, "").Code).To(Equal(http.StatusForbidden))
		Expect(c.Install(c.ctx, manifest(`{"apiVersion":"rbac.authorization.k8s.io/v1","kind":"ClusterRole",
			"metadata":{"name":"r","labels":{"rbac.authorization.k8s.io/aggregate-to-view":"true"}},
			"rules":[{"apiGroups":["example.com"],"resources":["widgets"],"verbs":["list"]}]}`))).To(Succeed())
		c.must(http.MethodGet, widgets, "")
		Expect(c.send(http.MethodPost, widgets, widget).Code).To(Equal(http.StatusForbidden))
	})
})

var _ = DescribeTable("what is not modelled says so",
	func(method, path string) {
		response := newCluster(GinkgoTB(), apiserver.Options{}).send(method, path, "{}")
		Expect(response.Code).To(Equal(http.StatusNotImplemented))
		Expect(response.Status.Message).To(HavePrefix("reconsim does not model"))
	},
	Entry("logs", http.MethodGet, "/api/v1/namespaces/default/pods/p/log"),
	Entry("commands", http.MethodPost, "/api/v1/namespaces/default/pods/p/exec"),
	Entry("proxies", http.MethodGet, "/api/v1/namespaces/default/services/s/proxy"),
	Entry("aggregated APIs", http.MethodGet, "/apis/apiregistration.k8s.io/v1/apiservices"),
)
