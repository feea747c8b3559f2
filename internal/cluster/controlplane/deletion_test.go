package controlplane_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestHealthyOwnershipNeedsNoMoves(t *testing.T) {
	inAnyOrder(t, func(w *world) {
		w.configMap("dependent", "", w.configMap("owner", ""), w.send(http.MethodGet, "/api/v1/namespaces/default", ""))
		w.Expect(w.pending).To(BeEmpty())
	})
}

func TestDiamondIsCollected(t *testing.T) {
	for _, policy := range []string{"Background", "Foreground"} {
		inAnyOrder(t, func(w *world) {
			top := w.configMap("top", "")
			w.configMap("bottom", "", w.configMap("left", "", top), w.configMap("right", "", top))
			w.configMap("shared", "", top, w.configMap("other", ""))
			w.delete(configMaps+"/top", policy)
			w.settle()
			w.Expect(w.names("configmaps", "default")).To(Equal([]string{"other", "shared"}))
			w.Expect(w.send(http.MethodGet, configMaps+"/shared", "").GetOwnerReferences()).To(ConsistOf(HaveField("Name", "other")))
		})
	}
}

func TestForegroundWaitsWithoutPolling(t *testing.T) {
	inAnyOrder(t, func(w *world) {
		w.configMap("leaf", "example.com/a", w.configMap("middle", "", w.configMap("top", "")))
		w.delete(configMaps+"/top", "Foreground")
		w.settle()
		w.Expect(w.names("configmaps", "default")).To(HaveLen(3))
		w.dropFinalizers(configMaps + "/leaf")
		w.settle()
		w.Expect(w.names("configmaps", "default")).To(BeEmpty())
		w.Expect(w.made[len(w.made)-2:]).To(Equal([]string{"release ConfigMap default/middle", "release ConfigMap default/top"}))
	})
}

func TestForegroundCycleEnds(t *testing.T) {
	inAnyOrder(t, func(w *world) {
		last := w.configMap("c", "", w.configMap("b", "", w.configMap("a", "")))
		w.send(http.MethodPatch, configMaps+"/a", "metadata: {ownerReferences: %s}", references(last))
		w.delete(configMaps+"/a", "Foreground")
		w.settle()
		w.Expect(w.names("configmaps", "default")).To(BeEmpty())
	})
}

func TestRefusedDeleteIsRetriedWithBackoff(t *testing.T) {
	inAnyOrder(t, func(w *world) {
		w.configMap("dependent", "", w.configMap("owner", ""))
		unblock := w.block("DELETE", "dependent")
		w.delete(configMaps+"/owner", "Background")
		w.pass(10 * time.Minute)
		w.Expect(len(w.made)).To(BeNumerically("~", 18, 2))
		w.Expect(w.pending).To(ConsistOf(And(HaveField("Retry", true), HaveField("Delay", time.Minute))))
		unblock()
		w.settle()
		w.Expect(w.names("configmaps", "default")).To(BeEmpty())
	})
}

func TestOrphaningKeepsOwnerUntilAllAreDetached(t *testing.T) {
	inAnyOrder(t, func(w *world) {
		owner := w.configMap("owner", "")
		w.configMap("a", "", owner)
		w.configMap("b", "", owner)
		unblock := w.block("UPDATE", "a")
		w.delete(configMaps+"/owner", "Orphan")
		w.pass(time.Minute)
		w.Expect(w.names("configmaps", "default")).To(ContainElement("owner"))
		w.Expect(w.send(http.MethodGet, configMaps+"/b", "").GetOwnerReferences()).To(BeEmpty())
		unblock()
		w.settle()
		w.Expect(w.names("configmaps", "default")).To(Equal([]string{"a", "b"}))
	})
}

func TestOwnerOfUnknownKindCountsUntilItIsInstalled(t *testing.T) {
	inAnyOrder(t, func(w *world) {
		w.configMap("dependent", "", &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "example.com/v1", "kind": "Widget", "metadata": map[string]any{"name": "w", "uid": "none"},
		}})
		w.settle()
		w.Expect(w.names("configmaps", "default")).To(HaveLen(1))
		w.installWidgets()
		w.settle()
		w.Expect(w.names("configmaps", "default")).To(BeEmpty())
	})
}

func TestDeletingCRDWaitsForInstancesAndCollectsTheirDependents(t *testing.T) {
	inAnyOrder(t, func(w *world) {
		w.installWidgets()
		widget := "{apiVersion: example.com/v1, kind: Widget, metadata: {name: %s, finalizers: [%s]}}"
		w.configMap("of-free", "", w.send(http.MethodPost, widgets, widget, "free", ""))
		w.configMap("of-held", "", w.send(http.MethodPost, widgets, widget, "held", "example.com/a"))
		w.delete(widgetCRD, "Background")
		w.settle()
		w.Expect(w.names("widgets.example.com", "")).To(Equal([]string{"held"}))

		// The collector gets its turn only after the kind has gone.
		unblock := w.block("DELETE", "of-held")
		w.dropFinalizers(widgets + "/held")
		w.pass(time.Minute)
		w.Expect(w.names("customresourcedefinitions.apiextensions.k8s.io", "")).To(BeEmpty())
		unblock()
		w.settle()
		w.Expect(w.names("configmaps", "default")).To(BeEmpty())
	})
}

const doomed = "/api/v1/namespaces/doomed"

func TestNamespaceContentGoesInEitherOrder(t *testing.T) {
	orders := map[bool]bool{}
	inAnyOrder(t, func(w *world) {
		w.send(http.MethodPost, "/api/v1/namespaces", "metadata: {name: doomed}")
		w.send(http.MethodPost, doomed+"/secrets", "metadata: {name: s}")
		w.send(http.MethodPost, doomed+"/configmaps", "metadata: {name: c, finalizers: [example.com/a]}")
		w.delete(doomed, "Background")
		w.settle()
		w.Expect(w.made).To(ContainElements("delete Secret doomed/s", "delete ConfigMap doomed/c"))
		orders[slices.Index(w.made, "delete Secret doomed/s") < slices.Index(w.made, "delete ConfigMap doomed/c")] = true
		w.Expect(w.names("namespaces", "")).To(ContainElement("doomed"))

		w.dropFinalizers(doomed + "/configmaps/c")
		w.settle()
		w.Expect(w.names("namespaces", "")).NotTo(ContainElement("doomed"))
	})
	if len(orders) != 2 {
		t.Error("the two kinds were always deleted in the same order")
	}
}

func TestNamespaceOutlastsRefusedDelete(t *testing.T) {
	inAnyOrder(t, func(w *world) {
		w.send(http.MethodPost, "/api/v1/namespaces", "metadata: {name: doomed}")
		w.send(http.MethodPost, doomed+"/secrets", "metadata: {name: s}")
		w.send(http.MethodPost, doomed+"/configmaps", "metadata: {name: c}")
		unblock := w.block("DELETE", "c")
		w.delete(doomed, "Background")
		w.pass(time.Hour)
		w.Expect(w.names("secrets", "doomed")).To(BeEmpty())
		w.Expect(w.pending).To(ConsistOf(HaveField("Retry", true)))
		w.Expect(w.status(doomed)).To(condition("NamespaceDeletionContentFailure", "True"))
		unblock()
		w.settle()
		w.Expect(w.names("namespaces", "")).NotTo(ContainElement("doomed"))
	})
}
