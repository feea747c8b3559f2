package network

import (
	"os"
	"path/filepath"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// APIHost is the name under which operators reach the simulated API server. The
// top-level domain is reserved, so it can never resolve.
const APIHost = "kubernetes.reconsim.invalid"

// IsAPIHost reports whether a name is the API server's, also as a Pod knows it.
func IsAPIHost(name string) bool {
	return name == APIHost || strings.HasPrefix("kubernetes.default.svc.cluster.local.", name+".")
}

// Kubeconfig is a file that names the simulated cluster, for operators that load
// a configuration of their own instead of taking the manager's.
type Kubeconfig struct{ dir string }

// WriteKubeconfig writes the file to a temporary folder.
func WriteKubeconfig() (*Kubeconfig, error) {
	dir, err := os.MkdirTemp("", "reconsim-")
	if err != nil {
		return nil, err
	}
	k := &Kubeconfig{dir}
	return k, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"reconsim": {Server: "http://" + APIHost}},
		Contexts:       map[string]*clientcmdapi.Context{"reconsim": {Cluster: "reconsim"}},
		CurrentContext: "reconsim",
	}, filepath.Join(dir, "kubeconfig"))
}

// Environment returns the variables that hide every other cluster.
func (k *Kubeconfig) Environment() map[string]string {
	return map[string]string{"KUBECONFIG": filepath.Join(k.dir, "kubeconfig"), "KUBERNETES_SERVICE_HOST": ""}
}

// Remove deletes the file.
func (k *Kubeconfig) Remove() { _ = os.RemoveAll(k.dir) } // A leftover in the temporary folder does no harm.
