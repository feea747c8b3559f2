// This suite has three flakes, and specs that are sound with Gomega's timeout of one second.
package flaky

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"example.com/suites/widget"
)

var (
	ctx          context.Context
	live, cached client.Client
	reconciler   *widget.Reconciler
)

func TestWidgets(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Widgets")
}

var _ = BeforeSuite(func() {
	ctrl.SetLogger(zap.New(zap.WriteTo(GinkgoWriter)))
	env := &envtest.Environment{
		CRDDirectoryPaths: []string{filepath.Join("..", "config", "crd")}, ErrorIfCRDPathMissing: true,
		WebhookInstallOptions: envtest.WebhookInstallOptions{Paths: []string{filepath.Join("..", "config", "webhook")}},
	}
	config, err := env.Start()
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(env.Stop)
	var cancel context.CancelFunc
	ctx, cancel = context.WithCancel(context.Background())
	DeferCleanup(cancel)

	hooks := env.WebhookInstallOptions
	mgr, err := ctrl.NewManager(config, ctrl.Options{WebhookServer: webhook.NewServer(webhook.Options{
		Host: hooks.LocalServingHost, Port: hooks.LocalServingPort, CertDir: hooks.LocalServingCertDir,
	})})
	Expect(err).NotTo(HaveOccurred())
	cached, reconciler = mgr.GetClient(), &widget.Reconciler{Client: mgr.GetClient()}
	Expect(reconciler.SetupWithManager(mgr)).To(Succeed())
	go func() {
		defer GinkgoRecover()
		Expect(mgr.Start(ctx)).To(Succeed())
	}()
	Eventually(func() error {
		address := net.JoinHostPort(hooks.LocalServingHost, fmt.Sprint(hooks.LocalServingPort))
		conn, err := tls.DialWithDialer(&net.Dialer{Timeout: time.Second}, "tcp", address, &tls.Config{InsecureSkipVerify: true})
		if err != nil {
			return err
		}
		return conn.Close()
	}).Should(Succeed())
	live, err = client.New(config, client.Options{})
	Expect(err).NotTo(HaveOccurred())
	Eventually(size(create("first")), time.Minute).Should(Equal(1))
})

func create(name string) *widget.Widget {
	GinkgoHelper()
	w := &widget.Widget{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}, Spec: widget.Shape{Size: 1}}
	Expect(live.Create(ctx, w)).To(Succeed())
	return w
}

func get(w *widget.Widget) error { return live.Get(ctx, client.ObjectKeyFromObject(w), w) }

func size(w *widget.Widget) func() (int, error) {
	return func() (int, error) {
		err := get(w)
		return w.Status.Size, err
	}
}

func awaitFinalizer(w *widget.Widget) {
	GinkgoHelper()
	Eventually(func() ([]string, error) {
		err := get(w)
		return w.Finalizers, err
	}).Should(ContainElement(widget.Finalizer))
}

func released(w *widget.Widget) func() bool {
	return func() bool {
		_, done := reconciler.Released.Load(w.Name)
		return done
	}
}

var _ = Describe("A flaky spec", func() {
	It("reads a lagging cache", func() {
		w := create("lagging")
		Expect(cached.Get(ctx, client.ObjectKeyFromObject(w), w)).To(Succeed()) // The cache may not have it.
	})

	It("deletes before the finalizer is on", func() {
		w := create("hasty")
		time.Sleep(50 * time.Millisecond)
		Expect(live.Delete(ctx, w)).To(Succeed())
		Eventually(released(w)).Should(BeTrue()) // It may have gone at once.
	})

	It("updates without retrying a conflict", func() {
		w := create("contested")
		awaitFinalizer(w)
		w.Spec.Size = 2
		Expect(live.Update(ctx, w)).To(Succeed()) // The status may have been written since.
	})
})

var _ = Describe("A sound spec", func() {
	It("waits for the cache", func() {
		w := create("awaited")
		Eventually(func() error { return cached.Get(ctx, client.ObjectKeyFromObject(w), w) }).Should(Succeed())
	})

	It("waits for the finalizer", func() {
		w := create("patient")
		awaitFinalizer(w)
		Expect(live.Delete(ctx, w)).To(Succeed())
		Eventually(func() error { return get(w) }).Should(MatchError(apierrors.IsNotFound, "IsNotFound"))
		Expect(released(w)()).To(BeTrue())
	})

	It("retries a conflict", func(ctx SpecContext) {
		w := create("retried")
		Expect(retry.RetryOnConflict(retry.DefaultRetry, func() error {
			Expect(get(w)).To(Succeed())
			w.Spec.Size = 2
			return live.Update(ctx, w)
		})).To(Succeed())
		Eventually(size(w)).Should(Equal(2))
		Consistently(size(w), time.Minute, 10*time.Second).Should(Equal(2))
	}, SpecTimeout(2*time.Minute))

	It("is refused by the webhook", func() {
		w := &widget.Widget{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "negative"}, Spec: widget.Shape{Size: -1}}
		Expect(live.Create(ctx, w)).To(MatchError(ContainSubstring("a size is not negative")))
	})

	It("sees a child come back", func() {
		child := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: create("parent").Name}}
		Eventually(func() error { return live.Delete(ctx, child) }).Should(Succeed())
		Eventually(func() error { return live.Get(ctx, client.ObjectKeyFromObject(child), child) }).Should(Succeed())
	})

	PIt("is not written yet")
})
