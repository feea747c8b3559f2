package finalizerrename

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/reconsim/reconsim/reconcilers/internal/kit"
)

const (
	teamLabel = "team"
	// configLabel marks what a config generated. There are no owner references, so
	// only the finalizer cleans up.
	configLabel = "redhatcop.redhat.io/namespace-config"
)

func configOf(_ context.Context, generated client.Object) []ctrl.Request {
	name, ok := generated.GetLabels()[configLabel]
	if !ok {
		return nil
	}
	return []ctrl.Request{{NamespacedName: client.ObjectKey{Name: name}}}
}

func (r *reconciler) configsSelecting(ctx context.Context, namespace client.Object) []ctrl.Request {
	var configs kit.List[NamespaceConfig]
	if err := r.List(ctx, &configs); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot list configs")
	}
	var requests []ctrl.Request
	for _, config := range configs.Items {
		if config.Spec.Team == namespace.GetLabels()[teamLabel] {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKey{Name: config.Name}})
		}
	}
	return requests
}

func (r *reconciler) enforce(ctx context.Context, config *NamespaceConfig) (ctrl.Result, error) {
	var namespaces corev1.NamespaceList
	if err := r.List(ctx, &namespaces, client.MatchingLabels{teamLabel: config.Spec.Team}); err != nil {
		return ctrl.Result{}, err
	}
	var selected []string
	created := false
	for _, namespace := range namespaces.Items {
		if !namespace.DeletionTimestamp.IsZero() {
			continue
		}
		selected = append(selected, namespace.Name)
		generated := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace.Name, Name: config.Name}}
		op, err := controllerutil.CreateOrUpdate(ctx, r.Client, generated, func() error {
			metav1.SetMetaDataLabel(&generated.ObjectMeta, configLabel, config.Name)
			generated.Data = map[string]string{"tier": config.Spec.Tier}
			return nil
		})
		if err != nil {
			return ctrl.Result{}, err
		}
		created = created || op == controllerutil.OperationResultCreated
	}
	if err := r.prune(ctx, r.Client, config, selected); err != nil {
		return ctrl.Result{}, err
	}
	return kit.Recheck(created), nil
}

// prune deletes what the config generated outside the namespaces in keep.
func (r *reconciler) prune(ctx context.Context, from client.Reader, config *NamespaceConfig, keep []string) error {
	var generated corev1.ConfigMapList
	if err := from.List(ctx, &generated, client.MatchingLabels{configLabel: config.Name}); err != nil {
		return err
	}
	for _, configMap := range generated.Items {
		if slices.Contains(keep, configMap.Namespace) {
			continue
		}
		if err := r.Delete(ctx, &configMap); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
