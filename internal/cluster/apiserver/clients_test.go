package apiserver_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
)

var _ = Describe("client-go, speaking protobuf", func() {
	var (
		c       cluster
		config  *rest.Config
		clients *kubernetes.Clientset
	)
	BeforeEach(func() {
		c = newCluster(GinkgoTB(), apiserver.Options{}, manifest(widget))
		config = &rest.Config{Host: c.listen(), QPS: -1, ContentConfig: rest.ContentConfig{ContentType: runtime.ContentTypeProtobuf}}
		clients = kubernetes.NewForConfigOrDie(config)
	})

	It("writes, lists and watches a built-in kind", func() {
		secrets := clients.CoreV1().Secrets("default")
		_, err := secrets.Create(c.ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "s"}, StringData: map[string]string{"k": "v"}}, metav1.CreateOptions{})
		Expect(err).NotTo(HaveOccurred())
		list, err := secrets.List(c.ctx, metav1.ListOptions{})
		Expect(err).NotTo(HaveOccurred())
		Expect(list.Items).To(ConsistOf(HaveField("Data", HaveKeyWithValue("k", []byte("v")))))
		events, err := secrets.Watch(c.ctx, metav1.ListOptions{ResourceVersion: list.ResourceVersion})
		Expect(err).NotTo(HaveOccurred())
		defer events.Stop()
		Expect(secrets.Delete(c.ctx, "s", metav1.DeleteOptions{})).To(Succeed())
		Expect(<-events.ResultChan()).To(And(HaveField("Type", watch.Deleted), HaveField("Object.ObjectMeta.Name", "s")))
		_, err = secrets.Get(c.ctx, "s", metav1.GetOptions{})
		Expect(err).To(MatchError(`secrets "s" not found`))
	})

	It("reads and watches only the metadata of a custom resource", func() {
		partial := metadata.NewForConfigOrDie(config).Resource(widgetResource.WithVersion("v1"))
		list, err := partial.List(c.ctx, metav1.ListOptions{FieldSelector: "spec.color=red"})
		Expect(err).NotTo(HaveOccurred())
		Expect(list.Items).To(ConsistOf(HaveField("Labels", HaveKeyWithValue("app", "a"))))
		events, err := partial.Watch(c.ctx, metav1.ListOptions{})
		Expect(err).NotTo(HaveOccurred())
		defer events.Stop()
		Expect(<-events.ResultChan()).To(HaveField("Object.ObjectMeta.Name", "w"))
	})

	It("finds the same resources by plain and by aggregated discovery, and can list them all", func() {
		names := func(d discovery.DiscoveryInterface) (found []string) {
			_, lists, err := d.ServerGroupsAndResources()
			Expect(err).NotTo(HaveOccurred())
			for _, list := range lists {
				for _, resource := range list.APIResources {
					found = append(found, list.GroupVersion+" "+resource.Name+" "+resource.Kind)
				}
			}
			return found
		}
		aggregated := names(clients.Discovery())
		Expect(aggregated).To(ContainElements("example.com/v1 widgets/status Widget", "apps/v1 deployments/scale Scale"))
		Expect(names(clients.Discovery().WithLegacy())).To(ConsistOf(aggregated))
		for _, resource := range c.Resources() {
			prefix := "/apis/"
			if resource.Group == "" {
				prefix = "/api/"
			}
			Expect(string(c.must(http.MethodGet, prefix+resource.GroupVersion().String()+"/"+resource.Resource, "").Body)).To(ContainSubstring(resource.Kind + "List"))
		}
	})

	It("shares one store between the two versions of an autoscaler", func() {
		_, err := clients.AutoscalingV1().HorizontalPodAutoscalers("default").Create(c.ctx, &autoscalingv1.HorizontalPodAutoscaler{
			ObjectMeta: metav1.ObjectMeta{Name: "h"},
			Spec: autoscalingv1.HorizontalPodAutoscalerSpec{
				ScaleTargetRef: autoscalingv1.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "d"},
				MaxReplicas:    3, TargetCPUUtilizationPercentage: ptr.To[int32](50),
			},
		}, metav1.CreateOptions{})
		Expect(err).NotTo(HaveOccurred())
		c.must(http.MethodPatch, "/apis/autoscaling/v2/namespaces/default/horizontalpodautoscalers/h", `{"spec":{"behavior":{"scaleUp":{"selectPolicy":"Min"}}}}`)
		c.must(http.MethodPatch, "/apis/autoscaling/v1/namespaces/default/horizontalpodautoscalers/h", `{"spec":{"maxReplicas":4}}`)
		newer, err := clients.AutoscalingV2().HorizontalPodAutoscalers("default").Get(c.ctx, "h", metav1.GetOptions{})
		Expect(err).NotTo(HaveOccurred())
		Expect(newer.Spec.MaxReplicas).To(BeEquivalentTo(4))
		Expect(newer.Spec.Metrics).To(ConsistOf(HaveField("Resource.Target.AverageUtilization", HaveValue(BeEquivalentTo(50)))))
		Expect(newer.Spec.Behavior.ScaleUp.SelectPolicy).To(HaveValue(BeEquivalentTo("Min")))
	})

	It("evicts a Pod", func() {
		c.must(http.MethodPost, "/api/v1/namespaces/default/pods", `{"metadata":{"name":"p"},"spec":{"containers":[{"name":"c","image":"i"}]}}`)
		Expect(clients.CoreV1().Pods("default").EvictV1(c.ctx, &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: "p", Namespace: "default"}})).To(Succeed())
		Expect(c.List(schema.GroupResource{Resource: "pods"}, "")).To(BeEmpty())
	})
})
