package suite

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reconsim/reconsim/internal/operator/build"
	"github.com/reconsim/reconsim/internal/operator/build/tools"
	"github.com/reconsim/reconsim/internal/operator/build/wire"
	"github.com/reconsim/reconsim/internal/operator/pod"
)

const (
	home         = "/home/nonroot"
	coverProfile = "/tmp/reconsim-cover.out"
)

var (
	// libraryVariables start the names that test frameworks and client-go read.
	libraryVariables = []string{"GOMEGA_", "GINKGO_", "ACK_GINKGO_", "KUBE_FEATURE_", "GODEBUG", "TZ"}
	// machineVariables start those that would lead a test to this machine or to a cluster.
	machineVariables = []string{
		"KUBECONFIG", "KUBERNETES_SERVICE_", "USE_EXISTING_CLUSTER", "TEST_ASSET_", "TMPDIR", "XDG_",
		"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy", "RECONSIM_",
	}
)

func startsWithAny(name string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// container returns what a test binary starts with. Of the machine's variables it has only
// those that its module's source names, and the ones that were asked for, since each
// variable is part of what decides a run.
func container(binary build.TestBinary, pkg build.Package, asked []string) pod.Container {
	env := map[string]string{}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if (slices.Contains(binary.Variables, name) || startsWithAny(name, libraryVariables)) && !startsWithAny(name, machineVariables) {
			env[name] = value
		}
	}
	maps.Copy(env, map[string]string{
		"HOME": home, "HOSTNAME": "reconsim", "PATH": "/usr/local/bin:/usr/bin:/bin", "KUBEBUILDER_ASSETS": tools.Assets,
		"GOPATH": binary.GoPath, "GOMODCACHE": binary.ModuleCache,
	})
	for _, entry := range asked {
		if name, value, valued := strings.Cut(entry, "="); valued {
			env[name] = value
		} else if value, set := os.LookupEnv(name); set {
			env[name] = value
		}
	}
	mounts := []string{repositoryOf(binary.Source), binary.ModuleCache}
	env["PWD"], env[wire.Mounts] = pkg.Dir, strings.Join(mounts, string(filepath.ListSeparator))

	c := pod.Container{Args: []string{filepath.Base(pkg.Dir) + ".test"}, Files: pod.Files{
		"dev/null": nil, "etc/hosts": []byte("127.0.0.1 localhost\n"), "etc/resolv.conf": []byte("search .\nnameserver 192.0.2.53\n"),
	}}
	for _, dir := range append(mounts, home, "/tmp") {
		c.Files[dir[1:]+"/"] = nil
	}
	// Many suites skip themselves unless these are there.
	for _, name := range []string{"etcd", "kube-apiserver", "kubectl"} {
		c.Files[tools.Assets[1:]+"/"+name] = nil
	}
	c.Files[tools.ModulesFile[1:]], _ = json.Marshal(binary.Modules) // Strings always encode.
	for _, name := range slices.Sorted(maps.Keys(env)) {
		c.Env = append(c.Env, name+"="+env[name])
	}
	return c
}

// repositoryOf returns the top of the repository that holds a module. Without one, it is
// the outermost folder that has a go.work or a go.mod.
func repositoryOf(module string) string {
	has := func(dir, name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	}
	top := module
	for dir := module; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if has(dir, ".git") {
			return dir
		}
		if has(dir, "go.work") || has(dir, "go.mod") {
			top = dir
		}
	}
	return top
}
