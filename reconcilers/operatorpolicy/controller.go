// Package operatorpolicy models the OperatorPolicy controller of Open Cluster
// Management, which follows an operator's objects with watches of its own. It
// serves the scenarios missed-removal and status-flap.
package operatorpolicy

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconsim/reconsim/reconcilers"
	"github.com/reconsim/reconsim/reconcilers/internal/kit"
)

const (
	// WrongFixByName keeps the faulty watcher and also watches each terminating CRD
	// by name.
	WrongFixByName reconcilers.Variant = "wrong-fix-by-name"
	// WrongFixIgnore keeps it too, and counts a terminating CRD as gone.
	WrongFixIgnore reconcilers.Variant = "wrong-fix-ignore"
)

var (
	crds        = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
	deployments = appsv1.SchemeGroupVersion.WithResource("deployments")
)

type reconciler struct {
	client.Client
	live    client.Reader
	watcher *watcher
}

// Setup adds the controller to a manager.
func Setup(mgr ctrl.Manager, variant reconcilers.Variant) error {
	dynamicClient, err := dynamic.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	w := &watcher{dynamic: dynamicClient, variant: variant}
	return ctrl.NewControllerManagedBy(mgr).
		For(&OperatorPolicy{}, builder.WithPredicates(kit.SpecChanged)).
		WatchesRawSource(w).
		Complete(&reconciler{mgr.GetClient(), mgr.GetAPIReader(), w})
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	b := r.watcher.begin(req)
	defer b.end()
	// The predicate hides status writes, so a cached status could be stale for good.
	var policy OperatorPolicy
	if err := r.live.Get(ctx, req.NamespacedName, &policy); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	evaluate := mustNotHave
	if policy.Spec.ComplianceType == "musthave" {
		evaluate = mustHave
	}
	label := "operators.coreos.com/" + policy.Spec.Subscription + "." + policy.Namespace
	status, err := evaluate(ctx, b, query{resource: crds, namespace: policy.Namespace, labels: label})
	if err != nil || equality.Semantic.DeepEqual(status, policy.Status) {
		return ctrl.Result{}, err
	}
	policy.Status = status
	return ctrl.Result{}, client.IgnoreNotFound(r.Status().Update(ctx, &policy))
}

func mustHave(ctx context.Context, b *batch, q query) (Status, error) {
	status := Status{Compliant: "NonCompliant", CRDs: "RelevantCRDNotFound", Deployments: "DeploymentsUnavailable"}
	running, err := b.list(ctx, query{resource: deployments, namespace: q.namespace, labels: q.labels})
	if err != nil {
		return status, err
	}
	if len(running) > 0 && !slices.ContainsFunc(running, unavailable) {
		status.Compliant, status.Deployments = "Compliant", "DeploymentsAvailable"
	}
	found, err := b.list(ctx, q)
	for _, crd := range found {
		status.CRDs, status.RelatedObjects = "RelevantCRDFound", append(status.RelatedObjects, crd.GetName())
	}
	return status, err
}

func unavailable(deployment unstructured.Unstructured) bool {
	replicas, _, _ := unstructured.NestedInt64(deployment.Object, "status", "availableReplicas")
	return replicas == 0
}

func mustNotHave(ctx context.Context, b *batch, q query) (Status, error) {
	status := Status{Compliant: "Compliant", CRDs: "RelevantCRDNotFound"}
	found, err := b.list(ctx, q)
	if err != nil {
		return status, err
	}
	for _, crd := range found {
		switch {
		case crd.GetDeletionTimestamp() == nil:
			err = b.dynamic.Resource(crds).Delete(ctx, crd.GetName(), *metav1.NewPreconditionDeleteOptions(string(crd.GetUID())))
		case b.variant == WrongFixIgnore:
			continue
		case b.variant == WrongFixByName:
			_, err = b.list(ctx, query{resource: crds, namespace: q.namespace, fields: "metadata.name=" + crd.GetName()})
		}
		if client.IgnoreNotFound(err) != nil {
			return status, err
		}
		status.Compliant, status.CRDs = "NonCompliant", "CustomResourceDefinitionDeleting"
		status.RelatedObjects = append(status.RelatedObjects, crd.GetName())
	}
	return status, nil
}
