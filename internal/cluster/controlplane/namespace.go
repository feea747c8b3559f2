package controlplane

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
)

// namespaceGrace is how long the real controller leaves a deleted namespace
// alone, so that every API server has stopped admitting new content.
const namespaceGrace = 5 * time.Second

// A closingNamespace is a namespace whose content is being removed.
type closingNamespace struct {
	key objectKey
	sweep
}

func (p *Plane) observeNamespace(key objectKey, c apiserver.Change) {
	if key.GroupResource != namespaces {
		ns := p.closing[key.namespace]
		if ns != nil && !ns.busy() && (c.Old == nil || c.New == nil || !slices.Equal(c.Old.GetFinalizers(), c.New.GetFinalizers())) {
			ns.wake()
		}
		return
	}
	ns := p.closing[key.name]
	switch {
	case ns != nil && !deleting(c.New):
		ns.cancelled = true
		delete(p.closing, key.name)
	case ns == nil && deleting(c.New):
		ns = &closingNamespace{key: key}
		ns.actor = NamespaceController
		ns.options.PropagationPolicy = ptr.To(metav1.DeletePropagationBackground)
		ns.wake = func() { p.wantNamespace(ns, 0) }
		p.closing[key.name] = ns
		p.wantNamespace(ns, namespaceGrace)
	}
}

func (p *Plane) wantNamespace(ns *closingNamespace, delay time.Duration) {
	p.want(taskKey{NamespaceController, "empty", ns.key}, delay, func(ctx context.Context) error { return p.emptyNamespace(ctx, ns) })
}

// emptyNamespace takes the next step: start deletions, report what remains, or finalize.
func (p *Plane) emptyNamespace(ctx context.Context, ns *closingNamespace) error {
	obj := p.get(ns.key)
	if !deleting(obj) {
		return nil
	}
	namespace, err := typed[corev1.Namespace](obj)
	if err != nil || len(namespace.Spec.Finalizers) == 0 {
		return err
	}
	if err := p.unfurnish(ctx, ns.key.name); err != nil {
		return err
	}
	content := p.content(ns.key.name)
	var busy bool
	var failures map[schema.GroupResource]error
	p.locked(func() {
		for _, b := range content {
			p.addLine(&ns.sweep, batch{b.resource, slices.DeleteFunc(slices.Clone(b.objects), beyondDeletion)})
		}
		busy, failures = ns.busy(), ns.failures()
	})
	if busy {
		return nil
	}
	done := len(content) == 0 && len(failures) == 0
	if status := namespaceStatus(namespace.Status, content, failures); !equality.Semantic.DeepEqual(status, namespace.Status) {
		if err := p.putStatus(ctx, ns.key, obj, status); err != nil || !done {
			return err
		}
		p.locked(ns.wake)
		return nil
	}
	if !done || !slices.Contains(namespace.Spec.Finalizers, corev1.FinalizerKubernetes) {
		return nil
	}
	namespace.Spec.Finalizers = slices.DeleteFunc(namespace.Spec.Finalizers,
		func(f corev1.FinalizerName) bool { return f == corev1.FinalizerKubernetes })
	return p.send(ctx, http.MethodPut, ns.key, obj, "finalize", with(obj, "spec", namespace.Spec))
}

// content lists what has to go next. Pods go before everything else, so that
// none outlives the policies that confine it.
func (p *Plane) content(namespace string) []batch {
	if objects := p.server.List(pods, namespace); len(objects) > 0 {
		return []batch{{pods, objects}}
	}
	var content []batch
	for _, r := range p.server.Resources() {
		if !r.Namespaced {
			continue
		}
		if objects := p.server.List(r.GroupResource(), namespace); len(objects) > 0 {
			content = append(content, batch{r.GroupResource(), objects})
		}
	}
	return content
}

// beyondDeletion reports whether a background delete would change nothing.
// It does strip the collector's finalizers from an object already marked.
func beyondDeletion(obj *unstructured.Unstructured) bool {
	return deleting(obj) && !hasFinalizer(obj, metav1.FinalizerOrphanDependents) && !hasFinalizer(obj, metav1.FinalizerDeleteDependents)
}

func namespaceStatus(old corev1.NamespaceStatus, content []batch, failures map[schema.GroupResource]error) corev1.NamespaceStatus {
	var errs, resources, finalizers []string
	for _, err := range failures {
		errs = append(errs, err.Error())
	}
	holders := map[string]int{}
	for _, b := range content {
		if failures[b.resource] != nil || b.resource == pods {
			continue // the real controller counts neither what it failed to delete nor Pods
		}
		resources = append(resources, fmt.Sprintf("%s.%s has %d resource instances", b.resource.Resource, b.resource.Group, len(b.objects)))
		for _, obj := range b.objects {
			for _, f := range obj.GetFinalizers() {
				holders[f]++
			}
		}
	}
	for f, count := range holders {
		finalizers = append(finalizers, fmt.Sprintf("%s in %d resource instances", f, count))
	}

	status := *old.DeepCopy()
	status.Phase = corev1.NamespaceTerminating
	set := func(kind corev1.NamespaceConditionType, reason, message, problemReason, problemPrefix string, problems []string) {
		c := corev1.NamespaceCondition{Type: kind, Status: corev1.ConditionFalse, Reason: reason, Message: message, LastTransitionTime: metav1.Now()}
		if len(problems) > 0 {
			slices.Sort(problems)
			c.Status, c.Reason, c.Message = corev1.ConditionTrue, problemReason, problemPrefix+strings.Join(problems, ", ")
		}
		i := slices.IndexFunc(status.Conditions, func(c corev1.NamespaceCondition) bool { return c.Type == kind })
		if i < 0 {
			status.Conditions = append(status.Conditions, c)
			return
		}
		if status.Conditions[i].Status == c.Status {
			c.LastTransitionTime = status.Conditions[i].LastTransitionTime
		}
		status.Conditions[i] = c
	}
	set(corev1.NamespaceDeletionDiscoveryFailure, "ResourcesDiscovered", "All resources successfully discovered", "", "", nil)
	set(corev1.NamespaceDeletionGVParsingFailure, "ParsedGroupVersions", "All legacy kube types successfully parsed", "", "", nil)
	set(corev1.NamespaceDeletionContentFailure, "ContentDeleted", "All content successfully deleted, may be waiting on finalization",
		"ContentDeletionFailed", fmt.Sprintf("Failed to delete all resource types, %d remaining: ", len(errs)), errs)
	set(corev1.NamespaceContentRemaining, "ContentRemoved", "All content successfully removed",
		"SomeResourcesRemain", "Some resources are remaining: ", resources)
	set(corev1.NamespaceFinalizersRemaining, "ContentHasNoFinalizers", "All content-preserving finalizers finished",
		"SomeFinalizersRemain", "Some content in the namespace has finalizers remaining: ", finalizers)
	return status
}
