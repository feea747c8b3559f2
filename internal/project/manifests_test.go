package project

import (
	"os/exec"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const widgets = "CustomResourceDefinition widgets.example.com"

func plain() files {
	return bare(sized).with(files{"deploy/operator.yaml": deployment, "deploy/rbac.yaml": rbac})
}

func chart() files {
	return bare(sized).with(files{
		"charts/shop/Chart.yaml":          "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
		"charts/shop/templates/all.yaml":  strings.Replace(deployment, "{name: manager}", "{name: {{ .Release.Name }} }", 1),
		"charts/shop/templates/rbac.yaml": rbac,
	})
}

func TestFindsTheManifests(t *testing.T) {
	windows := func(text string) string { return "\ufeff" + strings.ReplaceAll("---\n---\n"+text, "\n", "\r\n") }
	for name, c := range map[string]struct {
		repository files
		deployment string
	}{
		"kustomize": {kubebuilder().with(files{"hack/db.yaml": deployment, "dist/install.yaml": deployment + "---\n" + rbac}), "shop-system/shop-manager"},
		"kustomize without its CRDs": {kubebuilder().with(files{
			"config/default/kustomization.yaml": "namespace: shop-system\nresources: [../rbac, ../manager]\n",
		}), "shop-system/manager"},
		"kustomize that cannot be built": {kubebuilder().with(files{"config/default/kustomization.yaml": "resources: [gone.yaml]\n"}), "shop-system/manager"},
		"plain files":                    {plain().with(files{"deploy/template.yaml": "apiVersion: v1\nkind: Secret\n{{ if }}: ["}), "shop-system/manager"},
		"one file":                       {bare(sized).with(files{"install.yaml": deployment + "---\n" + rbac}), "shop-system/manager"},
		"files from Windows": {plain().with(files{
			"deploy/operator.yaml": windows(deployment), "deploy/rbac.yaml": windows(rbac), "crds/widget.yaml": windows(crd("Widget", sized)),
		}), "shop-system/manager"},
		"a StatefulSet": {plain().with(files{"deploy/operator.yaml": strings.Replace(deployment, "Deployment", "StatefulSet", 1)}), "shop-system/manager"},
		"a chart":       {chart(), "shop-system/shop"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := exec.LookPath("helm"); err != nil && name == "a chart" {
				t.Skip("helm is not installed")
			}
			g := NewWithT(t)
			p := c.repository.read(t, Options{})
			s := load(t, p)[0]
			g.Expect(s.Programs[0].Deployment).To(Equal(c.deployment))
			g.Expect(s.Programs[0].Container).To(Equal("manager"))
			g.Expect(names(s.Install)).To(ConsistOf(widgets, "Namespace shop-system", HaveSuffix(c.deployment),
				HavePrefix("ServiceAccount shop-system/"), HavePrefix("ClusterRole "), HavePrefix("ClusterRoleBinding ")))
			g.Expect(contents(t, p.now.tree.root)).To(Equal(c.repository), "reading changes nothing")
		})
	}
}

func TestWithoutHelm(t *testing.T) {
	g := NewWithT(t)
	t.Setenv("PATH", "")
	g.Expect(chart().refusal(t, Options{})).To(MatchError(MatchRegexp(`helm is not on the PATH.*--manifests`)))
	g.Expect(chart().with(kubebuilder()).refusal(t, Options{})).To(Succeed())
	s := load(t, chart().with(files{"test/out.yaml": deployment + "---\n" + rbac}).read(t, Options{Manifests: []string{"test/out.yaml"}}))[0]
	g.Expect(names(s.Install)).To(ContainElements(widgets, "Deployment shop-system/manager"))
}

func TestSuppliesWhatTheContainerNeeds(t *testing.T) {
	g := NewWithT(t)
	s := load(t, plain().with(files{
		"cmd/paths.go":         "package main\nconst config = \"/etc/shop/config.yaml\"",
		"examples/secret.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: database}, stringData: {DB_HOST: mine}}",
		"deploy/operator.yaml": deployment + `        args: [--bundle=/shared/ca.json]
        env:
        - {name: A, valueFrom: {secretKeyRef: {name: cloud, key: token}}}
        - {name: B, valueFrom: {secretKeyRef: {name: extra, key: token, optional: true}}}
        envFrom: [{secretRef: {name: database}}]
        volumeMounts: [{name: config, mountPath: /etc/shop}, {name: shared, mountPath: /shared}]
      initContainers: [{name: copy, image: copy, volumeMounts: [{name: shared, mountPath: /out}]}]
      volumes: [{name: config, configMap: {name: settings}}, {name: shared, emptyDir: {}}, {name: tls, secret: {secretName: tls}}]
`}).read(t, Options{}))[0]
	g.Expect(named(t, s.Install, "Secret shop-system/cloud").Object["stringData"]).To(HaveKey("token"))
	g.Expect(named(t, s.Install, "Secret shop-system/database").Object["stringData"]).To(HaveKeyWithValue("DB_HOST", "example.com"))
	g.Expect(named(t, s.Install, "ConfigMap shop-system/settings").Object["data"]).To(HaveKeyWithValue("config.yaml", "{}"))
	g.Expect(names(s.Install)).NotTo(ContainElement(BeElementOf("Secret shop-system/extra", "Secret shop-system/tls")))
	g.Expect(s.Programs[0].Args).To(Equal([]string{"--bundle="}))
}

func TestTakesASubcommandFromTheImage(t *testing.T) {
	g := NewWithT(t)
	image := plain().with(files{"Dockerfile": "FROM scratch\nENTRYPOINT [\"/shop\", \"run\"]\nCMD [\"--all\"]\n"})
	for container, args := range map[string][]string{"": {"run", "--all"}, "args: [-v]": {"run"}, "command: [/shop]": nil} {
		s := load(t, image.with(files{"deploy/operator.yaml": deployment + "        " + container}).read(t, Options{}))[0]
		g.Expect(s.Programs[0].Args).To(Equal(args), container)
	}
}

func TestLeavesOutWhatCannotWork(t *testing.T) {
	g := NewWithT(t)
	p := plain().with(files{"deploy/rbac.yaml": "", "deploy/operator.yaml": deployment + "---\n" +
		strings.NewReplacer("manager", "hooks", "shop", "hooks").Replace(deployment) + `---
{apiVersion: v1, kind: Service, metadata: {name: hooks}, spec: {selector: {app: hooks}, ports: [{port: 443}]}}
---
{apiVersion: route.example.org/v1, kind: Route, metadata: {name: r}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: hooks}
webhooks: [{name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {name: hooks, namespace: default}}}]
`}).read(t, Options{})
	installed := names(load(t, p)[0].Install)
	g.Expect(installed).To(ContainElement("ClusterRoleBinding reconsim-every-right"))
	g.Expect(installed).NotTo(ContainElement(BeElementOf("Route r", "ValidatingWebhookConfiguration hooks")))
	g.Expect(p.Describe()).To(And(ContainSubstring("no CRD serves Route"), ContainSubstring("Deployment hooks answers it"), ContainSubstring("every right")))
}

func TestStandIns(t *testing.T) {
	g := NewWithT(t)
	p := kubebuilder().with(files{
		"config/rbac/kustomization.yaml": "resources: [rbac.yaml, issuer.yaml]\n",
		"config/rbac/issuer.yaml":        "{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: own}}",
	}).read(t, Options{})
	add := func(apiVersion, kind string) bool {
		return p.AddStandIn(schema.FromAPIVersionAndKind(apiVersion, kind))
	}
	g.Expect(add("gateway.networking.k8s.io/v1", "Gateway")).To(BeTrue())
	g.Expect(add("gateway.networking.k8s.io/v1", "Gateway")).To(BeFalse())
	g.Expect(add("gateway.networking.k8s.io/v1beta1", "Gateway")).To(BeTrue())
	g.Expect(add("cert-manager.io/v1", "ClusterIssuer")).To(BeTrue())
	g.Expect(add("example.com/v2", "Widget")).To(BeFalse())
	g.Expect(add("networking.k8s.io/v1beta1", "Ingress")).To(BeFalse())
	g.Expect(add("nodots/v1", "Thing")).To(BeFalse())

	installed := load(t, p)[0].Install
	g.Expect(named(t, installed, "CustomResourceDefinition gateways.gateway.networking.k8s.io").Object["spec"]).To(HaveKeyWithValue("versions", HaveLen(2)))
	g.Expect(named(t, installed, "CustomResourceDefinition clusterissuers.cert-manager.io").Object["spec"]).To(HaveKeyWithValue("scope", "Cluster"))
	g.Expect(names(installed)).NotTo(ContainElement(HavePrefix("Issuer")), "its own CRD is still missing")
}
