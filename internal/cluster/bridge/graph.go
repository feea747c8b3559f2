package bridge

import (
	"bytes"
	"maps"
	"net/http"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
	"github.com/reconsim/reconsim/internal/cluster/controlplane"
	"github.com/reconsim/reconsim/internal/cluster/link"
	"github.com/reconsim/reconsim/sim/trace"
)

// The verbs of the simulated control plane's moves, by which holds name them.
const (
	collect = "collect "
	release = "release "
	orphan  = "orphan dependents of "
	empty   = "empty "
	remove  = "delete "
)

// chore is work that a controller is bound to begin. It only tells the bridge to
// wait; what is done about it is up to the real controller.
type chore struct {
	task string
	// state changes when there is reason to expect the work anew.
	state string
}

// graph is the stored objects and who owns them.
type graph struct {
	// objects is sorted.
	objects []*stored
	byUID   map[types.UID]*stored
	kinds   map[schema.GroupKind]apiserver.Resource
}

func (b *Bridge) graph() graph { return newGraph(b.store.objects, b.catalog.kinds) }

func newGraph(objects map[string]*stored, kinds map[schema.GroupKind]apiserver.Resource) graph {
	g := graph{byUID: map[types.UID]*stored{}, kinds: kinds}
	for _, key := range slices.Sorted(maps.Keys(objects)) {
		g.objects, g.byUID[objects[key].GetUID()] = append(g.objects, objects[key]), objects[key]
	}
	return g
}

func (o *stored) String() string { return trace.RefOf(o.Unstructured).String() }

func deleting(o *stored) bool { return o.GetDeletionTimestamp() != nil }

func heldBy(o *stored, finalizer string) bool {
	return o != nil && deleting(o) && slices.Contains(o.GetFinalizers(), finalizer)
}

func (g graph) chores() (chores []chore) {
	for _, o := range g.objects {
		add := func(verb, state string) {
			chores = append(chores, chore{verb + o.String(), o.GetResourceVersion() + state})
		}
		switch {
		case !deleting(o):
			if g.abandoned(o) {
				add(collect, "")
			}
		case heldBy(o, metav1.FinalizerOrphanDependents):
			add(orphan, "")
		case heldBy(o, metav1.FinalizerDeleteDependents) && !g.blocked(o):
			add(release, "")
		case o.resource == namespaces && slices.Contains(namespaceFinalizers(o), "kubernetes"):
			if state, due := g.sweep(func(x *stored) bool { return x.GetNamespace() == o.GetName() }); due {
				add(empty, state)
			}
		case o.resource == crds && heldBy(o, "customresourcecleanup.apiextensions.k8s.io"):
			if state, due := g.sweep(func(x *stored) bool { return x.resource.String() == o.GetName() }); due {
				add(empty, state)
			}
		}
	}
	return chores
}

func namespaceFinalizers(o *stored) []string {
	finalizers, _, _ := unstructured.NestedStringSlice(o.Object, "spec", "finalizers")
	return finalizers
}

// abandoned reports whether one of an object's owners has gone or waits for it to go.
func (g graph) abandoned(o *stored) (abandoned bool) {
	for _, ref := range o.GetOwnerReferences() {
		kind, known := g.kinds[schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind()]
		if !known || (kind.Namespaced && o.GetNamespace() == "") {
			return false // The collector cannot look this owner up.
		}
		owner := g.byUID[ref.UID]
		abandoned = abandoned || owner == nil || heldBy(owner, metav1.FinalizerDeleteDependents)
	}
	return abandoned
}

func (g graph) blocked(owner *stored) bool {
	return slices.ContainsFunc(g.objects, func(o *stored) bool {
		return slices.ContainsFunc(o.GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
			return ref.UID == owner.GetUID() && ptr.Deref(ref.BlockOwnerDeletion, false)
		})
	})
}

// sweep reports whether a namespace or a CRD has content to delete or none left,
// rather than only content that waits for its finalizers.
func (g graph) sweep(contains func(*stored) bool) (state string, due bool) {
	for _, o := range g.objects {
		if contains(o) {
			if deleting(o) && o.resource == pods {
				return "", false // The rest waits until the Pods have gone.
			}
			state, due = state+" "+string(o.GetUID()), due || !deleting(o)
		}
	}
	return state, due || state == ""
}

var pods = schema.GroupResource{Resource: "pods"}

// name returns the action of a controller's write and the task that it is part of.
// The action is empty if the write would change nothing.
func (g graph) name(actor string, request *link.Request) (action, task string) {
	info := request.Info
	ref := trace.Ref{Kind: info.Kind, Namespace: info.Namespace, Name: info.Name}
	at := slices.IndexFunc(g.objects, func(o *stored) bool {
		return o.resource.Resource == info.Resource.Resource && o.GetKind() == info.Kind && o.GetNamespace() == info.Namespace &&
			(o.GetName() == info.Name || (info.Name == "" && !beyondDeletion(o)))
	})
	switch {
	case actor == controlplane.NamespaceController && info.Namespace == "":
		action = empty + ref.String()
	case actor == controlplane.NamespaceController && at < 0:
	case actor == controlplane.NamespaceController:
		return remove + g.objects[at].String(), empty + "Namespace " + info.Namespace
	case request.Method == http.MethodDelete || at < 0:
		action = collect + ref.String()
	default:
		action = g.namePatch(g.objects[at], bytes.Contains(request.Body, []byte(`"finalizers"`)))
	}
	return action, action
}

func beyondDeletion(o *stored) bool {
	return deleting(o) && !heldBy(o, metav1.FinalizerOrphanDependents) && !heldBy(o, metav1.FinalizerDeleteDependents)
}

// namePatch names the collector's patch of an object's finalizers or owners.
func (g graph) namePatch(o *stored, finalizers bool) string {
	switch {
	case finalizers && heldBy(o, metav1.FinalizerOrphanDependents):
		return orphan + o.String()
	case finalizers:
		return release + o.String()
	}
	for _, ref := range o.GetOwnerReferences() {
		if owner := g.byUID[ref.UID]; heldBy(owner, metav1.FinalizerOrphanDependents) {
			return orphan + owner.String()
		}
	}
	return collect + o.String()
}
