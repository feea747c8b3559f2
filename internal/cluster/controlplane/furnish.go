package controlplane

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/yaml"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
	"github.com/reconsim/reconsim/internal/cluster/authority"
	"github.com/reconsim/reconsim/internal/cluster/memo"
)

const nodeManifest = `
apiVersion: v1
kind: Node
metadata:
  name: reconsim-%[1]d
  labels:
    kubernetes.io/hostname: reconsim-%[1]d
    kubernetes.io/os: linux
    kubernetes.io/arch: amd64
    topology.kubernetes.io/region: region-1
    topology.kubernetes.io/zone: zone-%[1]d
status:
  addresses: [{type: InternalIP, address: %[2]s%[1]d}, {type: Hostname, address: reconsim-%[1]d}]
  capacity: {cpu: "16", memory: 64Gi, pods: "110"}
  conditions: [{type: Ready, status: "True", reason: KubeletReady, message: kubelet is posting ready status}]
  nodeInfo: {kubeletVersion: v1.34.0, operatingSystem: linux, architecture: amd64}`

// The class is old, so that any other default takes its place.
const classManifest = `
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: reconsim, creationTimestamp: "2020-01-01T00:00:00Z", annotations: {` + defaultClassMark + `: "true"}}
provisioner: ` + provisioner + `
allowVolumeExpansion: true`

const nodeCount = 3

func manifest(text string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	utilruntime.Must(yaml.Unmarshal([]byte(text), obj))
	return obj
}

// These are kept, because a server remembers its work on a manifest by its address.
var (
	defaultClass = sync.OnceValue(func() *unstructured.Unstructured { return manifest(classManifest) })
	defaultNodes = sync.OnceValue(func() (nodes []*unstructured.Unstructured) {
		for i := range nodeCount {
			nodes = append(nodes, manifest(fmt.Sprintf(nodeManifest, i+1, nodeNetwork)))
		}
		return nodes
	})
	fittings = memo.New[objectKey, *unstructured.Unstructured](1024)
)

// fittingsOf returns the keys of what every namespace has.
func fittingsOf(namespace string) []objectKey {
	return []objectKey{accountKind.key(namespace, "default"), configMapKind.key(namespace, "kube-root-ca.crt")}
}

func (p *Plane) fit(ctx context.Context, key objectKey) error {
	obj, _ := fittings.Do(key, func() (*unstructured.Unstructured, error) {
		content := map[string]any{"apiVersion": "v1", "kind": key.kind, "metadata": map[string]any{"namespace": key.namespace, "name": key.name}}
		if key.kind == configMapKind.name {
			content["data"] = map[string]any{"ca.crt": string(authority.Root().Certificate)}
		}
		return &unstructured.Unstructured{Object: content}, nil
	})
	return p.server.Install(ctx, obj)
}

// Furnish ends the setting up of a cluster, and adds what every cluster has and this one
// lacks. It adds Nodes only if asked to. Without workloads it adds nothing.
func (p *Plane) Furnish(ctx context.Context, nodes bool) (err error) {
	if p.opts.Delay == nil {
		return nil
	}
	for _, ns := range p.server.List(namespaces, "") {
		for _, key := range fittingsOf(ns.GetName()) {
			if p.get(key) == nil && !deleting(ns) {
				err = errors.Join(err, p.fit(ctx, key))
			}
		}
	}
	if !slices.ContainsFunc(p.server.List(classKind.GroupResource, ""), func(c *unstructured.Unstructured) bool { return isDefaultClass(c) }) {
		err = errors.Join(err, p.server.Restore(ctx, defaultClass()))
	}
	for _, node := range defaultNodes() {
		if nodes {
			err = errors.Join(err, p.server.Restore(ctx, node))
		}
	}
	p.locked(func() {
		p.furnished, p.began = true, time.Now()
		p.wakeAll()
	})
	return err
}

// nextForNamespace gives a namespace its fittings, and gives them again if they are deleted.
func nextForNamespace(l *look) intent {
	if !l.furnished || deleting(l.node.obj) {
		return intent{}
	}
	for _, key := range fittingsOf(l.node.key.name) {
		if l.lookUp(key) == nil {
			return intent{verb: "furnish", timing: Prompt, write: func(ctx context.Context) error { return l.fit(ctx, key) }}
		}
	}
	return intent{}
}

// unfurnish deletes the fittings of a namespace that nothing holds, within the move that empties it.
func (p *Plane) unfurnish(ctx context.Context, namespace string) (err error) {
	for _, key := range fittingsOf(namespace) {
		if obj := p.get(key); p.opts.Delay != nil && obj != nil && len(obj.GetFinalizers()) == 0 {
			err = errors.Join(err, p.remove(apiserver.WithoutAdmission(ctx), key, obj, metav1.DeleteOptions{}))
		}
	}
	return err
}
