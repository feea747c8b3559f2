// Package realcluster runs a real, disposable Kubernetes control plane on loopback:
// etcd, kube-apiserver, and kube-controller-manager with its garbage collector and
// namespace controller. It never reads or writes the user's kubeconfig.
package realcluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// AssetsVariable names the folder that holds the binaries.
const AssetsVariable = "KUBEBUILDER_ASSETS"

// Probe is the name of the ConfigMap in kube-system that shows, by being collected,
// that the garbage collector has started.
const Probe = "reconsim-collector-probe"

const startTimeout = 2 * time.Minute

var binaries = []string{"etcd", "kube-apiserver", "kube-controller-manager"}

// MissingBinariesError says that the control plane is not installed, and how to get it.
type MissingBinariesError struct {
	// Dir is the folder that was searched; it is empty if none was named.
	Dir     string
	Missing []string
}

func (e *MissingBinariesError) Error() string {
	problem := AssetsVariable + " is not set"
	if e.Dir != "" {
		problem = fmt.Sprintf("%s has no %s", e.Dir, strings.Join(e.Missing, ", "))
	}
	return fmt.Sprintf("a real control plane needs %s, but %s; install them with\n"+
		"  micromamba create -y -p DIR -c conda-forge kubernetes-server kubernetes-client etcd\n"+
		"and set %s=DIR/bin", strings.Join(binaries, ", "), problem, AssetsVariable)
}

// Options configures a cluster. The zero value works.
type Options struct {
	// Assets is the folder of binaries. The default is $KUBEBUILDER_ASSETS.
	Assets string
	// CRDs are installed before the controllers start, so they know them at once.
	CRDs []*apiextensionsv1.CustomResourceDefinition
	// NoControllers leaves kube-controller-manager off, as plain envtest does.
	NoControllers bool
	// Workloads also runs the controllers of workloads, endpoints, budgets and volumes. Nothing
	// schedules or runs their Pods.
	Workloads bool
	// ServerFlags are further flags of kube-apiserver, by their names without dashes.
	ServerFlags map[string]string
	// Log receives the output of the processes. The default discards it.
	Log io.Writer
}

// Cluster is a running control plane.
type Cluster struct {
	// Config has an administrator's credentials and no client-side rate limit.
	Config *rest.Config
	// Kubeconfig is the path of a file with the same credentials. Stop removes it.
	Kubeconfig string
	// Etcd is the URL of the server's storage.
	Etcd string

	env         *envtest.Environment
	dir         string
	workloads   bool
	controllers *exec.Cmd
	exited      chan struct{}
	stop        func() error
}

// Start returns once the API server is ready and the garbage collector is at
// work. ctx limits the start only: the caller must call Stop.
//
// The collector and the namespace controller learn of a later CRD by polling
// discovery, so its objects may be left alone for the first 30 seconds.
func Start(ctx context.Context, opts Options) (*Cluster, error) {
	assets, err := findAssets(opts.Assets)
	if err != nil {
		return nil, err
	}
	c := &Cluster{env: environment(assets, opts.Log), workloads: opts.Workloads}
	for _, crd := range opts.CRDs {
		c.env.CRDs = append(c.env.CRDs, crd.DeepCopy())
	}
	for name, value := range opts.ServerFlags {
		c.env.ControlPlane.APIServer.Configure().Set(name, value)
	}
	c.stop = sync.OnceValue(c.shutDown)
	if err := c.start(ctx, opts); err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

// Stop ends the processes and removes their files. Later calls do nothing.
func (c *Cluster) Stop() error { return c.stop() }

func findAssets(dir string) (string, error) {
	if dir == "" {
		dir = os.Getenv(AssetsVariable)
	}
	if dir == "" {
		return "", &MissingBinariesError{Missing: binaries}
	}
	// An absolute path keeps a folder such as "." from meaning a search of PATH.
	abs, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	var missing []string
	for _, name := range binaries {
		if _, err := exec.LookPath(filepath.Join(abs, name)); err != nil {
			missing = append(missing, name)
		}
	}
	if missing != nil {
		return "", &MissingBinariesError{Dir: dir, Missing: missing}
	}
	return abs, nil
}

func environment(assets string, log io.Writer) *envtest.Environment {
	server := &envtest.APIServer{Path: filepath.Join(assets, "kube-apiserver"), Out: log, Err: log}
	server.Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	return &envtest.Environment{
		// Set outright, or USE_EXISTING_CLUSTER would select the user's own cluster.
		UseExistingCluster: ptr.To(false),
		ControlPlane: envtest.ControlPlane{
			APIServer: server,
			Etcd:      &envtest.Etcd{Path: filepath.Join(assets, "etcd"), Out: log, Err: log},
		},
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: startTimeout},
		BinaryAssetsDirectory:    assets,
		ControlPlaneStartTimeout: startTimeout,
		ControlPlaneStopTimeout:  time.Minute,
	}
}

func (c *Cluster) start(ctx context.Context, opts Options) (err error) {
	if c.dir, err = os.MkdirTemp("", "reconsim-cluster-"); err != nil {
		return err
	}
	config, err := c.env.Start()
	if err != nil {
		return fmt.Errorf("starting etcd and kube-apiserver: %w", err)
	}
	c.Config = rest.CopyConfig(config)
	c.Config.QPS = -1
	c.Etcd = c.env.ControlPlane.Etcd.URL.String()
	c.Kubeconfig = filepath.Join(c.dir, "kubeconfig")
	if err := os.WriteFile(c.Kubeconfig, c.env.KubeConfig, 0o600); err != nil {
		return err
	}
	if opts.NoControllers {
		return ctx.Err()
	}
	return c.StartControllers(ctx, c.Kubeconfig)
}

// StartControllers starts kube-controller-manager, for a cluster that was started
// with NoControllers, and returns once the garbage collector is at work. The
// kubeconfig may name a proxy of the API server.
func (c *Cluster) StartControllers(ctx context.Context, kubeconfig string) error {
	controllers := "garbagecollector,namespace"
	if c.workloads {
		controllers += ",deployment,replicaset,statefulset,daemonset,job,cronjob,ttl-after-finished,endpoint,endpointslice,disruption," +
			"persistentvolume-binder,pvc-protection,pv-protection"
	}
	cmd := exec.Command(filepath.Join(c.env.BinaryAssetsDirectory, "kube-controller-manager"),
		"--kubeconfig="+kubeconfig, "--controllers="+controllers, "--leader-elect=false",
		"--secure-port=0", "--bind-address=127.0.0.1", "--kube-api-qps=500", "--kube-api-burst=1000")
	cmd.Stdout, cmd.Stderr = c.env.ControlPlane.APIServer.Out, c.env.ControlPlane.APIServer.Err
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("starting kube-controller-manager: %w", err)
	}
	c.controllers, c.exited = cmd, make(chan struct{})
	go func() {
		defer close(c.exited)
		_ = cmd.Wait() // ProcessState holds the result
	}()
	if err := c.awaitCollector(ctx); err != nil {
		return fmt.Errorf("waiting for the garbage collector: %w", err)
	}
	return nil
}

// awaitCollector plants an object whose owner does not exist and waits for it to go.
func (c *Cluster) awaitCollector(ctx context.Context) error {
	client, err := corev1client.NewForConfig(c.Config)
	if err != nil {
		return err
	}
	maps := client.ConfigMaps(metav1.NamespaceSystem)
	bait := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
		Name:            Probe,
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: "absent", UID: uuid.NewUUID()}},
	}}
	planted := false
	return wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, startTimeout, true, func(ctx context.Context) (bool, error) {
		select {
		case <-c.exited:
			return false, fmt.Errorf("kube-controller-manager ended: %s", c.controllers.ProcessState)
		default:
		}
		if !planted {
			// The namespace may not exist yet.
			_, err := maps.Create(ctx, bait, metav1.CreateOptions{})
			planted = err == nil
			return false, nil
		}
		_, err := maps.Get(ctx, bait.Name, metav1.GetOptions{})
		return apierrors.IsNotFound(err), nil
	})
}

func (c *Cluster) shutDown() error {
	if c.controllers != nil {
		_ = c.controllers.Process.Kill() // fails only if it has ended already
		<-c.exited
	}
	var err error
	if c.dir != "" {
		err = errors.Join(c.env.Stop(), os.RemoveAll(c.dir))
	}
	return err
}
