package serve

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// contextName names the one cluster and context in the files that we write.
const contextName = "reconsim"

// ErrForeignKubeconfig means that the kubeconfig's path is taken by a file worth keeping.
var ErrForeignKubeconfig = errors.New("exists and was not written by reconsim; name another file")

// writeKubeconfig replaces nothing but an empty file or one from an earlier run.
func writeKubeconfig(path, url string) error {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("kubeconfig: %w", err)
	}
	if len(data) > 0 && !ours(data) {
		return fmt.Errorf("kubeconfig %s %w", path, ErrForeignKubeconfig)
	}
	err = clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{contextName: {Server: url}},
		Contexts:       map[string]*clientcmdapi.Context{contextName: {Cluster: contextName, Namespace: "default"}},
		CurrentContext: contextName,
	}, path)
	if err != nil {
		return fmt.Errorf("kubeconfig: %w", err)
	}
	return nil
}

func ours(data []byte) bool {
	config, err := clientcmd.Load(data)
	return err == nil && len(config.AuthInfos) == 0 &&
		len(config.Clusters) == 1 && config.Clusters[contextName] != nil &&
		len(config.Contexts) == 1 && config.Contexts[contextName] != nil
}
