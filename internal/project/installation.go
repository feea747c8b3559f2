package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// installation is one consistent set of manifests, which the simulated server accepts.
type installation struct {
	tree      *tree
	manifests sources
	// operator is nil if the manifests have no workload for the main package.
	operator *workload
	// args follow the container's.
	args []string
	// crds holds every installed CRD, and own those that the operator is for.
	crds, own definitions
	cluster   *cluster
	notes     notes
}

func findInstallation(ctx context.Context, t *tree, main mainPackage, named []string) (*installation, error) {
	in := &installation{tree: t, cluster: newCluster()}
	var err error
	if len(named) > 0 {
		in.manifests, err = namedManifests(named, main)
	} else {
		in.manifests, err = t.findManifests(ctx, main, &in.notes)
	}
	if err != nil {
		return nil, err
	}
	if err := in.settleNamespace(main); err != nil {
		return nil, err
	}
	// --manifests is in place of what would be found, unless it has no CRD at all.
	if len(named) == 0 || len(definitionsIn(in.manifests.objects())) == 0 {
		in.manifests = append(in.manifests, t.missingDefinitions(in.manifests, main)...)
	}
	in.crds = definitionsIn(in.manifests.objects())
	in.own = in.crds.declaredBy(main)
	in.operator = operatorIn(in.manifests.objects(), main)
	if err := in.dropRefused(); err != nil {
		return nil, err
	}
	in.args = imageArguments(main, in.operator)
	if in.operator == nil {
		in.notes.add("No Deployment was found, so the operator runs with every right and none of its settings. Name its manifests with --manifests.")
	} else {
		in.dropForeignWebhooks()
		in.supplyRights()
		in.supplyData(main)
		in.clearFlags()
	}
	in.supplyNamespaces()
	return in, nil
}

// settleNamespace puts manifests that name no namespace where their bindings expect them.
func (in *installation) settleNamespace(main mainPackage) (err error) {
	objects := in.manifests.objects()
	w := operatorIn(objects, main)
	if w == nil {
		return nil
	}
	namespace := w.GetNamespace()
	for _, b := range w.bindings(objects) {
		if namespace == "" && isNamespaceName(b.accountNamespace) {
			namespace = b.accountNamespace
		}
	}
	if isNamespaceName(namespace) && namespace != "default" {
		in.manifests, err = in.manifests.inNamespace(namespace, in.cluster)
	}
	return err
}

// dropRefused leaves out what the server refuses, unless the operator cannot do without it.
func (in *installation) dropRefused() error {
	refused := map[*object]error{}
	for _, definitions := range []bool{true, false} {
		for _, o := range in.manifests.objects() {
			if (o.GetKind() == crdKind) == definitions {
				_, refused[o] = in.cluster.store(o)
			}
		}
	}
	var vital []error
	in.manifests = in.manifests.without(func(o *object) bool {
		isOwn := slices.ContainsFunc(in.own, func(d definition) bool { return o.GetKind() == crdKind && d.Name == o.GetName() })
		switch err := refused[o]; {
		case err == nil:
			return false
		case isOwn, in.operator != nil && o == in.operator.object:
			vital = append(vital, fmt.Errorf("the API server refuses the operator's %s: %w; mend it, or name other manifests with --manifests", label(o), err))
		default:
			in.notes.add("%s is not installed: %s", label(o), firstLine(err.Error()))
		}
		return true
	})
	return errors.Join(vital...)
}

func (in *installation) supply(o *object, why string) {
	in.manifests = append(in.manifests, inline(o, why))
}

// supplyRights lets an operator do anything if no manifest says what it may do.
func (in *installation) supplyRights() {
	w := in.operator
	bindings := w.bindings(in.manifests.objects())
	isBound := slices.ContainsFunc(bindings, func(b binding) bool { return b.accountNamespace == "" || b.accountNamespace == w.namespace() })
	hasBlank := slices.ContainsFunc(bindings, func(b binding) bool { return b.clusterWide && !isNamespaceName(b.accountNamespace) })
	if !isBound || hasBlank {
		in.grantEveryRight("The manifests do not bind their roles to the operator's service account, so it is given every right.")
	}
}

func (in *installation) grantEveryRight(why string) {
	w := in.operator
	if in.notes.add("%s", why); in.has(reference{kind: "ClusterRole", name: "reconsim-every-right"}) {
		return
	}
	in.supply(parse(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: reconsim-every-right},
		rules: [{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}]}`), why)
	in.supply(parse(fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: reconsim-every-right},
		roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: reconsim-every-right},
		subjects: [{kind: ServiceAccount, namespace: %q, name: %q}]}`, w.namespace(), w.account())), "")
}

// supplyData makes the Secrets and ConfigMaps that the container needs and the manifests lack.
func (in *installation) supplyData(main mainPackage) {
	const why = "The operator's container needs this, and the manifests lack it. Its values are placeholders."
	for _, need := range in.operator.needs(main.paths) {
		if in.has(need) {
			continue
		}
		made := need.object()
		if len(need.keys) == 0 {
			unstructured.RemoveNestedField(made.Object, "stringData")
			made = cmp.Or(in.tree.exampleOf(need), made)
		}
		reason := why
		if charted := in.tree.chartedConfig(need, main); charted != nil {
			made, reason = charted, "The operator's container needs this, and the manifests lack it. It is as the repository's chart has it."
			in.grantEveryRight("The operator's configuration is the chart's, which the manifests' roles may not cover, so it is given every right.")
		}
		if _, err := in.cluster.store(made); err == nil {
			in.supply(made, reason)
		}
	}
}

// chartedConfig returns a ConfigMap as one of the repository's charts renders it, or nil. An
// operator that is given no configuration may do next to nothing.
func (t *tree) chartedConfig(r reference, main mainPackage) *object {
	for _, chart := range t.charts {
		if r.kind != "ConfigMap" || t.isAside(chart) {
			continue
		}
		rendered, _ := sourceAt(chart, main).installed() // Without helm, or if it fails, there are no objects.
		for _, o := range rendered.objects {
			if o.GetKind() == r.kind && o.GetName() == r.name {
				made := newObject("v1", r.kind, r.namespace, r.name)
				made.Object["data"] = o.Object["data"]
				return made
			}
		}
	}
	return nil
}

// exampleOf returns an object with the keys that the repository shows for a Secret or a
// ConfigMap of that name, or nil. Values are not copied, since they may be someone's own.
func (t *tree) exampleOf(r reference) *object {
	for _, f := range t.files {
		for _, o := range f.of(r.kind) {
			for _, data := range mappings([]any{o.Object["data"], o.Object["stringData"]}) {
				if o.GetName() == r.name && len(data) > 0 {
					r.keys = slices.Collect(maps.Keys(data))
					return r.object()
				}
			}
		}
	}
	return nil
}

func (in *installation) has(r reference) bool {
	return slices.ContainsFunc(in.manifests.objects(), func(o *object) bool {
		return o.GetKind() == r.kind && o.GetName() == r.name && (r.kind == "Namespace" || sameNamespace(o.GetNamespace(), r.namespace))
	})
}

func sameNamespace(a, b string) bool { return a == b || a+b == "default" }

func (in *installation) clearFlags() {
	for _, flag := range in.operator.flagsForInitFiles() {
		in.args = append(in.args, flag+"=")
		in.notes.add("%s is set to nothing: it names a file that an init container makes, and those do not run.", flag)
	}
}

func (in *installation) supplyNamespaces() {
	names := []string{in.watchedNamespace()}
	for _, o := range in.manifests.objects() {
		if in.cluster.isNamespaced(o) {
			names = append(names, o.GetNamespace())
		}
	}
	for _, name := range names {
		if !in.hasNamespace(name) {
			in.supply(newNamespace(name), "")
		}
	}
}

func (in *installation) hasNamespace(name string) bool {
	return slices.Contains([]string{"", "default", "kube-system", "kube-public", "kube-node-lease"}, name) || in.has(reference{kind: "Namespace", name: name})
}

// watchedNamespace is the namespace to which the operator is confined, or "".
func (in *installation) watchedNamespace() string {
	if in.operator == nil {
		return ""
	}
	return in.operator.watchedNamespace(in.manifests.objects())
}

// deployment returns "namespace/name", and the container if the Pod has several.
func (in *installation) deployment() (name, container string) {
	if in.operator == nil {
		return "", ""
	}
	if len(in.operator.pod.Containers) > 1 {
		container = in.operator.container.Name
	}
	return in.operator.namespace() + "/" + in.operator.GetName(), container
}

// notes collects remarks, each once.
type notes []string

func (n *notes) add(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(*n, note) {
		*n = append(*n, note)
	}
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if letters := []rune(line); len(letters) > 300 {
		return string(letters[:300]) + "…"
	}
	return line
}
