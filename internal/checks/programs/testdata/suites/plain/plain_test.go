// These tests use package testing alone. TROUBLE chooses one that goes wrong.
package plain

import (
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"example.com/suites/widget"
)

var greeting, _ = os.ReadFile("testdata/greeting.txt")

func start(t *testing.T) (*WithT, *envtest.Environment, client.Client) {
	_, here, _, _ := runtime.Caller(0)
	g, env := NewWithT(t), &envtest.Environment{CRDDirectoryPaths: []string{filepath.Join(here, "../../config/crd")}, ErrorIfCRDPathMissing: true}
	config, err := env.Start()
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(env.Stop()).To(Succeed()) })
	c, err := client.New(config, client.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	return g, env, c
}

var named = metav1.ObjectMeta{Namespace: "default", Name: "a"}

func TestEnvironmentsAreApart(t *testing.T) {
	running := 0
	for _, name := range []string{"one", "other"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g, _, c := start(t)
			g.Expect(c.Create(t.Context(), &widget.Widget{ObjectMeta: named})).To(Succeed())
			running++
			g.Eventually(func() int { return running }, time.Minute).Should(Equal(2))
		})
	}
}

func TestAUserHasOnlyItsRights(t *testing.T) {
	g, env, admin := start(t)
	user, err := env.AddUser(envtest.User{Name: "reader", Groups: []string{"readers"}}, nil)
	g.Expect(err).NotTo(HaveOccurred())
	c, err := client.New(user.Config(), client.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	list := func() error { return c.List(t.Context(), &corev1.ConfigMapList{}) }
	g.Expect(list()).To(MatchError(apierrors.IsForbidden, "IsForbidden"))
	g.Expect(admin.Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: "readers"}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
		Subjects: []rbacv1.Subject{{Kind: "Group", Name: "readers"}},
	})).To(Succeed())
	g.Eventually(list).Should(Succeed())
}

func TestNothingCollects(t *testing.T) {
	g, _, c := start(t)
	owner, child := &widget.Widget{ObjectMeta: named}, &corev1.ConfigMap{ObjectMeta: named}
	g.Expect(c.Create(t.Context(), owner)).To(Succeed())
	child.OwnerReferences = []metav1.OwnerReference{{APIVersion: "example.com/v1", Kind: "Widget", Name: owner.Name, UID: owner.UID}}
	g.Expect(c.Create(t.Context(), child)).To(Succeed())
	g.Expect(c.Delete(t.Context(), owner)).To(Succeed())
	g.Consistently(func() error { return c.Get(t.Context(), client.ObjectKeyFromObject(child), child) }, time.Minute, time.Second).Should(Succeed())
}

func TestFilesAndServers(t *testing.T) {
	g := NewWithT(t)
	g.Expect(string(greeting)).To(Equal("hello\n"))
	g.Expect("testdata/output.txt").NotTo(BeAnExistingFile())
	g.Expect(os.WriteFile("testdata/output.txt", nil, 0o600)).To(Succeed())
	g.Expect(os.WriteFile("testdata/greeting.txt", []byte("changed"), 0o600)).To(Succeed())
	root, err := os.OpenRoot("..")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(root.ReadFile("config/webhook/manifests.yaml")).To(ContainSubstring("/validate"))
	g.Expect(os.RemoveAll("../unit")).To(Succeed())
	g.Expect("../unit/unit_test.go").NotTo(BeAnExistingFile())
	g.Expect(os.Getenv("KUBECONFIG")).To(BeEmpty())

	freePort := func() string {
		address := &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}
		l, err := net.ListenTCP("tcp", address)
		g.Expect(err).NotTo(HaveOccurred())
		defer l.Close()
		return l.Addr().String()
	}
	g.Expect(freePort()).NotTo(Equal(freePort()))

	handler := http.FileServer(http.Dir("testdata"))
	for _, server := range []*httptest.Server{httptest.NewServer(handler), httptest.NewTLSServer(handler)} {
		resp, err := server.Client().Get(server.URL + "/greeting.txt")
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(io.ReadAll(resp.Body)).To(BeEquivalentTo("changed"))
		server.Close()
	}
}

func TestTheUsualCommands(t *testing.T) {
	g, bin := NewWithT(t), t.TempDir()
	install := exec.Command("go", "install", "sigs.k8s.io/controller-runtime/tools/setup-envtest@latest")
	install.Env = append(os.Environ(), "GOBIN="+bin)
	g.Expect(install.Run()).To(Succeed())
	tool, err := exec.LookPath(filepath.Join(bin, "setup-envtest"))
	g.Expect(err).NotTo(HaveOccurred())
	assets, err := exec.Command(tool, "use", "1.34", "-p", "path").Output()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(filepath.Join(string(assets), "etcd")).To(BeAnExistingFile())

	list := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/controller-runtime")
	output, err := list.StdoutPipe()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(list.Start()).To(Succeed())
	dir, err := io.ReadAll(output)
	g.Expect(errors.Join(err, list.Wait())).To(Succeed())
	g.Expect(filepath.Join(strings.TrimSpace(string(dir)), "pkg/envtest/server.go")).To(BeAnExistingFile())
}

func TestTrouble(t *testing.T) {
	switch os.Getenv("TROUBLE") {
	case "":
		t.Skip()
	case "command":
		NewWithT(t).Expect(exec.Command("helm", "lint").Run()).To(Succeed())
	}
	g, env, c := start(t)
	switch os.Getenv("TROUBLE") {
	case "fails":
		g.Expect(c.Create(t.Context(), &corev1.Secret{ObjectMeta: named, StringData: map[string]string{"key": "swordfish"}})).To(Succeed())
		t.Run("inner one", func(t *testing.T) { t.Errorf("<%s> is wrong", "swordfish") })
	case "panics":
		go func() { panic("in a goroutine") }()
		time.Sleep(time.Second)
	case "exits":
		os.Exit(7)
	case "hangs":
		select {}
	case "gap":
		_, err := kubernetes.NewForConfigOrDie(env.Config).CoreV1().Services("default").ProxyGet("http", "a", "80", "/", nil).DoRaw(t.Context())
		g.Expect(err).To(MatchError(apierrors.IsNotFound, "IsNotFound"))
	}
}
