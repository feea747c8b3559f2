package scenarios

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

func isKustomization(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), name)
}

// kustomizationIn returns the path of a folder's kustomization, or "".
func kustomizationIn(folder place) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if file := folder.join(name); file.exists() {
			return file.path
		}
	}
	return ""
}

// kustomize builds a folder. Its objects are positioned at the kustomization,
// since several files may have had a part in each.
func (r *reader) kustomize(n *yaml.Node, folder place) []Object {
	before := r.count
	files := localFiles{filesys.MakeFsOnDisk(), r.loader, &muffler{}}
	defer files.warnings.stop()
	options := krusty.MakeDefaultOptions()
	// Old projects list files of other folders, as kustomize once allowed.
	options.LoadRestrictions = types.LoadRestrictionsNone
	built, err := krusty.MakeKustomizer(options).Run(files, folder.key())
	if r.count > before {
		return nil
	}
	if err != nil {
		r.fail(n, "kustomize cannot build %s: %v", folder.path, err)
		return nil
	}
	pos := Position{kustomizationIn(folder), 1}
	var all []Object
	for _, resource := range built.Resources() {
		object := &unstructured.Unstructured{}
		data, err := resource.MarshalJSON()
		if err == nil {
			err = utiljson.Unmarshal(data, &object.Object)
		}
		if err != nil {
			r.add(pos, "%s %s: %v", resource.GetKind(), resource.GetName(), err)
			continue
		}
		r.built[object] = true
		all = append(all, Object{object, pos})
	}
	return all
}

// addOnGroups belong to cluster add-ons that kubebuilder's config/default
// expects. Simulated webhooks need no certificate, and nothing scrapes metrics.
var addOnGroups = []string{"cert-manager.io", "certmanager.k8s.io", "monitoring.coreos.com"}

// withoutAddOns drops the objects that kustomize or helm built for an add-on, if their
// CRD is neither among them nor in shared.
func (l *loader) withoutAddOns(install, shared []Object) []Object {
	served := map[schema.GroupVersionKind]bool{}
	for _, object := range slices.Concat(install, shared) {
		if object.GetKind() == "CustomResourceDefinition" {
			group, _, _ := unstructured.NestedString(object.Object, "spec", "group")
			kind, _, _ := unstructured.NestedString(object.Object, "spec", "names", "kind")
			for _, version := range mappingsAt(object.Object, "spec", "versions") {
				name, _ := version["name"].(string)
				served[schema.GroupVersionKind{Group: group, Version: name, Kind: kind}] = true
			}
		}
	}
	return slices.DeleteFunc(install, func(o Object) bool {
		kind := o.GroupVersionKind()
		return l.built[o.Unstructured] && slices.Contains(addOnGroups, kind.Group) && !served[kind]
	})
}

// localFiles keeps kustomize off the network, for which it has no switch. It
// withholds every file that would send kustomize to a URL or a git repository,
// and every file that is past our limits.
type localFiles struct {
	filesys.FileSystem
	loader   *loader
	warnings *muffler
}

var (
	remoteLocation = regexp.MustCompile(`(?i)^(git::|github\.com[/:]|[a-z][a-z0-9-]*@)|://`)
	// locationFields are where kustomizations and built-in plugins name files.
	locationFields = []string{
		"resources", "bases", "components", "crds", "configurations", "generators", "transformers", "validators",
		"patchesstrategicmerge", "path", "paths", "files", "env", "envs", "targetfilepath",
	}
)

// ReadFile implements filesys.FileSystem.
func (f localFiles) ReadFile(path string) ([]byte, error) {
	r := &reader{loader: f.loader, file: place{path: path}}
	data, err := r.file.read()
	if err != nil {
		return nil, err
	}
	before, name := r.count, filepath.Base(path)
	if !isKustomization(name) && !isYAML(name) {
		r.refuseRemoteInline(nil, string(data))
	} else if docs, ok := r.documents(data); ok {
		for _, doc := range docs {
			r.refuseRemote(doc, isKustomization(name), false)
		}
		if isKustomization(name) && len(docs) == 1 {
			if isDeprecated(docs[0]) {
				f.warnings.start()
			}
			if renameOldPatches(docs[0]) {
				data, err = yaml.Marshal(docs[0])
			}
		}
	}
	if r.count > before {
		return nil, r.err()
	}
	return data, err
}

// refuseRemote reports the remote locations under n. Only configuration has
// any: a URL in an ordinary manifest is data.
func (r *reader) refuseRemote(n *yaml.Node, isConfig, isLocation bool) {
	isConfig = isConfig || peek(n, "apiVersion") == konfig.BuiltinPluginApiVersion
	switch {
	case n.Kind == yaml.MappingNode:
		for key, value := range pairs(n) {
			r.refuseRemote(value, isConfig, isConfig && slices.Contains(locationFields, strings.ToLower(key.Value)))
		}
	case n.Kind == yaml.SequenceNode:
		for _, item := range n.Content {
			r.refuseRemote(item, isConfig, isLocation)
		}
	case !isLocation:
	case strings.Contains(n.Value, "apiVersion") && r.refuseRemoteInline(n, n.Value):
	case remoteLocation.MatchString(n.Value):
		r.fail(n, "%s is remote, and only local files are read; download it, or install it with a module: path", n.Value)
	}
}

// refuseRemoteInline checks text that may or may not be YAML, and reports
// whether it was an object. Errors are placed at n, if that is set.
func (r *reader) refuseRemoteInline(n *yaml.Node, content string) bool {
	docs, _ := (&reader{loader: newLoader()}).documents([]byte(content))
	inner := &reader{loader: newLoader(), file: r.file}
	for _, doc := range docs {
		inner.refuseRemote(doc, false, false)
	}
	for _, e := range inner.found {
		if n != nil {
			e.Pos = r.pos(n)
		}
		r.add(e.Pos, "%s", e.Cause)
	}
	return len(docs) > 0 && docs[0].Kind == yaml.MappingNode
}
