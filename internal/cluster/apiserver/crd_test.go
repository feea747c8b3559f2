package apiserver_test

import (
	"encoding/base64"
	"encoding/json"
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/util/cert"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
)

var _ = Describe("a write to a CRD", func() {
	var c cluster
	path := "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/" + widgetCRD.GetName()
	read := func(r *apiserver.Response) (crd apiextensionsv1.CustomResourceDefinition) {
		Expect(json.Unmarshal(r.Body, &crd)).To(Succeed())
		Expect(json.Marshal(r.Objects[0])).To(MatchJSON(r.Body))
		return crd
	}
	BeforeEach(func() { c = newCluster(GinkgoTB(), apiserver.Options{}) })

	It("keeps its schemas and ends its watches, if it only changes the caBundle", func() {
		before := read(c.must(http.MethodGet, path, ""))
		made := map[string][]byte{}
		certificate := func(name string) []byte {
			if made[name] == nil {
				var err error
				made[name], _, err = cert.GenerateSelfSignedCertKey(name, nil, nil)
				Expect(err).NotTo(HaveOccurred())
			}
			return made[name]
		}
		trust := func(name string) apiextensionsv1.CustomResourceDefinition {
			return read(c.must(http.MethodPatch, path, `{"spec":{"conversion":{"strategy":"Webhook","webhook":{"conversionReviewVersions":["v1"],
				"clientConfig":{"url":"https://convert.test","caBundle":"`+base64.StdEncoding.EncodeToString(certificate(name))+`"}}}}}`))
		}
		trust("a")
		watch := c.must(http.MethodGet, widgets+"?watch=true", "").Watch
		Expect(trust("a").Generation).To(Equal(before.Generation + 1))
		Expect(watch.Ended()).To(BeFalse())
		after := trust("b")
		Expect(watch.Ended()).To(BeTrue())
		Expect(after.Generation).To(Equal(before.Generation + 2))
		Expect(after.Spec.Versions).To(Equal(before.Spec.Versions))
		Expect(after.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties).To(HaveKey("spec"))
	})

	It("takes a new schema", func() {
		crd := read(c.must(http.MethodGet, path, ""))
		crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Description = `"schema":{}`
		body, err := json.Marshal(crd)
		Expect(err).NotTo(HaveOccurred())
		after := read(c.must(http.MethodPut, path, string(body)))
		Expect(after.Generation).To(Equal(crd.Generation + 1))
		Expect(after.Spec.Versions).To(Equal(crd.Spec.Versions))
	})
})
