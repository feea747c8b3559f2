package scenarios

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	kubeyaml "sigs.k8s.io/yaml"
)

const (
	chartFile = "Chart.yaml"
	// kubeVersion is what charts are told, since it decides the API versions they use.
	kubeVersion = "1.34.0"
	helmTimeout = time.Minute
)

func isChart(folder place) bool { return folder.onDisk() && folder.join(chartFile).exists() }

// release is one way to install a chart.
type release struct {
	chart           place
	name, namespace string
	// values is JSON.
	values []byte
}

// chartWith renders the chart that a {helm: PATH} entry names.
func (r *reader) chartWith(c record, ref, namespace string) []Object {
	before := r.count
	folder, ok := r.locate(c.get("helm"), ref)
	if ok && !isChart(folder) {
		r.fail(c.get("helm"), "%s is not a chart: it has no %s", folder.path, chartFile)
	}
	rel := release{chart: folder, name: c.optional("release"), namespace: namespace}
	if values := c.get("values"); values != nil && values.Kind != yaml.MappingNode {
		r.fail(values, "values must be a mapping, not %s", describe(values))
	} else if values != nil {
		rel.values = r.json(values)
	}
	if r.count > before {
		return nil
	}
	return r.chart(c.node, rel)
}

// chart renders a release. Its objects are positioned at Chart.yaml.
func (r *reader) chart(n *yaml.Node, rel release) []Object {
	rendered, err := rel.render()
	if errors.Is(err, exec.ErrNotFound) {
		r.fail(n, "%s is a Helm chart, and helm is not on the PATH; install helm, or name rendered manifests here or with --manifests", rel.chart.path)
		return nil
	}
	var objects []*unstructured.Unstructured
	if err == nil {
		objects, err = decodeRendered(rendered)
	}
	if err != nil {
		r.fail(n, "helm cannot render %s: %v", rel.chart.path, err)
		return nil
	}
	var all []Object
	for _, object := range objects {
		if outlastsInstall(object) {
			r.built[object] = true
			all = append(all, r.inNamespace(Object{object, Position{rel.chart.join(chartFile).path, 1}}, rel.namespace))
		}
	}
	if len(all) == 0 {
		r.fail(n, "the chart %s renders no Kubernetes object", rel.chart.path)
	}
	return all
}

// decodeRendered is as lenient as helm: charts often repeat a label's key.
func decodeRendered(data []byte) ([]*unstructured.Unstructured, error) {
	if len(data) > maxFileBytes {
		return nil, errTooLarge
	}
	var all []*unstructured.Unstructured
	for decoder := utilyaml.NewYAMLToJSONDecoder(bytes.NewReader(data)); ; {
		var raw runtime.RawExtension
		if err := decoder.Decode(&raw); errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return nil, err
		}
		if len(raw.Raw) == 0 {
			continue
		}
		object := &unstructured.Unstructured{}
		if err := utiljson.Unmarshal(raw.Raw, &object.Object); err != nil {
			return nil, err
		}
		if object.IsList() {
			list, err := object.ToList()
			if err != nil {
				return nil, err
			}
			for i := range list.Items {
				all = append(all, &list.Items[i])
			}
		} else if object.GetKind() != "" {
			all = append(all, object)
		}
	}
}

// outlastsInstall is false for tests, for hooks of other occasions, and for hooks
// that only run a Job or serve one.
func outlastsInstall(o *unstructured.Unstructured) bool {
	annotation := func(name string) string {
		value, _, _ := unstructured.NestedString(o.Object, "metadata", "annotations", name)
		return value
	}
	hook := annotation("helm.sh/hook")
	return hook == "" || strings.Contains(hook, "-install") && o.GetKind() != "Job" && o.GetKind() != "Pod" &&
		!strings.Contains(annotation("helm.sh/hook-delete-policy"), "hook-succeeded")
}

func (rel release) render() ([]byte, error) {
	helm, err := exec.LookPath("helm")
	if err != nil {
		return nil, exec.ErrNotFound
	}
	work, err := os.MkdirTemp("", "reconsim-helm-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(work) }()
	chart, name, err := withoutAbsentDependencies(rel.chart.key(), filepath.Join(work, "chart"))
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), helmTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, helm, "template", "--include-crds", "--kube-version", kubeVersion,
		"--namespace", rel.namespace, "--values", "-", "--", cmp.Or(rel.name, strings.ToLower(name)), chart)
	// Nothing of the user's cluster, repositories or plugins has a say.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "HELM_") })
	for _, variable := range []string{"KUBECONFIG", "HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME"} {
		cmd.Env = append(cmd.Env, variable+"="+filepath.Join(work, "nothing"))
	}
	var stderr strings.Builder
	cmd.Stdin, cmd.Stderr = bytes.NewReader(rel.values), &stderr
	out, err := cmd.Output()
	if err != nil {
		_, cause, _ := strings.Cut(stderr.String(), "Error: ")
		cause, _, _ = strings.Cut(cause, "\n\nUse --debug")
		return nil, errors.New(cmp.Or(strings.Join(strings.Fields(cause), " "), strings.TrimSpace(stderr.String()), err.Error()))
	}
	return out, nil
}

// withoutAbsentDependencies returns a chart that helm renders without a download,
// and its name. If the chart lacks some dependency, that is a folder of links at
// spare, which lists only those that are on disk.
func withoutAbsentDependencies(chart, spare string) (folder, name string, err error) {
	links, rewritten := map[string]string{}, map[string][]byte{}
	for _, file := range []string{"requirements.yaml", chartFile} {
		data, err := os.ReadFile(filepath.Join(chart, file))
		if err != nil {
			continue // helm says so, if it needs the file.
		}
		var content map[string]any
		if err := kubeyaml.Unmarshal(data, &content); err != nil {
			return "", "", fmt.Errorf("%s: %w", file, err)
		}
		name, _ = content["name"].(string)
		listed, _ := content["dependencies"].([]any)
		present, complete := []any{}, true
		for _, entry := range listed {
			dependency, _ := entry.(map[string]any)
			called, _ := dependency["name"].(string)
			repository, _ := dependency["repository"].(string)
			inside := filepath.Join("charts", filepath.Base(called))
			local, isLocal := strings.CutPrefix(repository, "file://")
			switch source := (place{path: chart}).join(local); {
			case isChart(place{path: filepath.Join(chart, inside)}) || isPacked(chart, called):
				present = append(present, entry)
			case isLocal && isChart(source):
				present, complete, links[inside] = append(present, entry), false, source.path
			default:
				complete = false
			}
		}
		if !complete {
			content["dependencies"] = present
			if rewritten[file], err = kubeyaml.Marshal(content); err != nil {
				return "", "", err
			}
		}
	}
	if len(rewritten) == 0 {
		return chart, name, nil
	}
	return spare, name, linkChart(chart, spare, links, rewritten)
}

func isPacked(chart, dependency string) bool {
	entries, _ := os.ReadDir(filepath.Join(chart, "charts"))
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool {
		return strings.HasPrefix(e.Name(), dependency+"-") && strings.HasSuffix(e.Name(), ".tgz")
	})
}

func linkChart(chart, spare string, links map[string]string, rewritten map[string][]byte) error {
	err := os.MkdirAll(filepath.Join(spare, "charts"), 0o700)
	for _, folder := range []string{".", "charts"} {
		entries, _ := os.ReadDir(filepath.Join(chart, folder))
		for _, entry := range entries {
			if name := filepath.Join(folder, entry.Name()); name != "charts" && rewritten[name] == nil {
				links[name] = filepath.Join(chart, name)
			}
		}
	}
	for name, target := range links {
		err = errors.Join(err, os.Symlink(target, filepath.Join(spare, name)))
	}
	for name, data := range rewritten {
		err = errors.Join(err, os.WriteFile(filepath.Join(spare, name), data, 0o600))
	}
	return err
}
