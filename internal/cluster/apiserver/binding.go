package apiserver

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/builtin"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
)

// bind puts a Pod on a node, as a scheduler asks through pods/binding or bindings.
func (q *request) bind(binding *corev1.Binding, options writeOptions) (*Response, error) {
	if q.Subresource != "" && binding.Name != q.Name {
		return nil, apierrors.NewBadRequest("name in URL does not match name in Binding object")
	}
	var errs field.ErrorList
	if kind := binding.Target.Kind; kind != "" && kind != "Node" {
		errs = append(errs, field.NotSupported(field.NewPath("target", "kind"), kind, []string{"Node", "<empty>"}))
	}
	if binding.Target.Name == "" {
		errs = append(errs, field.Required(field.NewPath("target", "name"), ""))
	}
	if len(errs) > 0 {
		return nil, errs.ToAggregate() // A real server, too, answers 500.
	}
	err := q.amendPod(binding.Name, options.isDryRun(), func(pod *corev1.Pod) error {
		if err := checkUID(builtin.Pods, q.Namespace, pod.Name, binding.UID, pod.UID); err != nil {
			return err
		}
		if err := checkUnbound(pod, binding); err != nil {
			return apierrors.NewConflict(corev1.Resource("pods/binding"), pod.Name, err)
		}
		pod.Spec.NodeName, pod.Annotations = binding.Target.Name, labels.Merge(pod.Annotations, binding.Annotations)
		setCondition(pod, corev1.PodCondition{Type: corev1.PodScheduled})
		return nil
	})
	if err != nil {
		return nil, err
	}
	return q.replyStatus(http.StatusCreated, &metav1.Status{Code: http.StatusCreated})
}

func checkUnbound(pod *corev1.Pod, binding *corev1.Binding) error {
	switch {
	case binding.ResourceVersion != "" && binding.ResourceVersion != pod.ResourceVersion:
		return errModified
	case pod.DeletionTimestamp != nil:
		return fmt.Errorf("pod %s is being deleted, cannot be assigned to a host", pod.Name)
	case pod.Spec.NodeName != "":
		return fmt.Errorf("pod %s is already assigned to node %q", pod.Name, pod.Spec.NodeName)
	case len(pod.Spec.SchedulingGates) > 0:
		return fmt.Errorf("pod %s has non-empty .spec.schedulingGates", pod.Name)
	}
	return nil
}

// amendPod changes a stored Pod with no admission, validation or manager, as a binding and an eviction do.
func (q *request) amendPod(name string, dryRun bool, edit func(*corev1.Pod) error) error {
	for {
		stored := q.s.stored(builtin.Pods, q.Namespace, name)
		if stored == nil {
			return apierrors.NewNotFound(builtin.Pods.GroupResource(), name)
		}
		pod := stored.Object.(*corev1.Pod).DeepCopy()
		if err := edit(pod); err != nil || dryRun || resource.Equal(pod, stored.Object) {
			return err
		}
		next, err := q.s.toStorage(q.ctx, builtin.Pods, pod)
		if err == nil {
			_, err = q.s.commit(q.ctx, builtin.Pods, stored, next)
		}
		if !errors.Is(err, errRaced) {
			return err
		}
	}
}

// setCondition makes a condition of a Pod true.
func setCondition(pod *corev1.Pod, c corev1.PodCondition) {
	c.Status, c.LastTransitionTime = corev1.ConditionTrue, resource.Now()
	conditions := pod.Status.Conditions
	i := slices.IndexFunc(conditions, func(had corev1.PodCondition) bool { return had.Type == c.Type })
	if i < 0 {
		pod.Status.Conditions = append(conditions, c)
		return
	}
	if conditions[i].Status == c.Status {
		c.LastTransitionTime = conditions[i].LastTransitionTime
	}
	conditions[i] = c
}
