package apiserver

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metascheme "k8s.io/apimachinery/pkg/apis/meta/internalversion/scheme"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/utils/ptr"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/builtin"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/custom"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/store"
)

// deletion is what a DELETE did to one object.
type deletion struct {
	record *store.Record
	gone   bool
}

func (q *request) deleteOptions() (*metav1.DeleteOptions, error) {
	options := &metav1.DeleteOptions{}
	body, err := q.readBody()
	if err != nil {
		return nil, err
	}
	if len(body) == 0 {
		err = q.readOptions(options)
	} else {
		err = q.decodeDeleteOptions(body, options)
	}
	if err != nil {
		return nil, err
	}
	options.TypeMeta, options.IgnoreStoreReadErrorWithClusterBreakingPotential = optionsHeader("DeleteOptions"), nil
	return options, invalidOptions("DeleteOptions", metavalidation.ValidateDeleteOptions(options))
}

func (q *request) decodeDeleteOptions(body []byte, options *metav1.DeleteOptions) error {
	mediaType, err := q.contentType(mediaTypes)
	if err != nil {
		return err
	}
	info, _ := runtime.SerializerInfoForMediaType(metascheme.Codecs.SupportedMediaTypes(), mediaType)
	decoder := metascheme.Codecs.DecoderToVersion(info.Serializer, metav1.SchemeGroupVersion)
	decoded, _, err := decoder.Decode(body, ptr.To(metav1.SchemeGroupVersion.WithKind("DeleteOptions")), options)
	if err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	if decoded != options {
		return apierrors.NewBadRequest("decoded object cannot be converted to DeleteOptions")
	}
	return nil
}

func (q *request) delete() (*Response, error) {
	options, err := q.deleteOptions()
	if err != nil {
		return nil, err
	}
	result, err := q.remove(options)
	if err != nil {
		return nil, err
	}
	if result.gone && !q.t.ReturnsDeleted {
		details := &metav1.StatusDetails{Name: q.Name, Group: q.t.Group, Kind: q.t.Resource, UID: result.record.Object.GetUID()}
		return q.replyStatus(http.StatusOK, &metav1.Status{Details: details})
	}
	if orphan := orphanDependents(options); !result.gone && orphan != nil && !*orphan {
		return q.reply(http.StatusAccepted, result.record)
	}
	return q.reply(http.StatusOK, result.record)
}

func (q *request) deleteCollection() (*Response, error) {
	options, err := q.deleteOptions()
	if err != nil {
		return nil, err
	}
	records, listMeta, err := q.page()
	if err != nil {
		return nil, err
	}
	for _, record := range records {
		q.Name = record.Object.GetName()
		if _, err := q.remove(options); err != nil && !apierrors.IsNotFound(err) {
			return nil, err
		}
	}
	return q.replyList(records, listMeta)
}

// remove deletes the object that the request names, starting again whenever another write gets in first.
func (q *request) remove(options *metav1.DeleteOptions) (result deletion, err error) {
	if q.t == builtin.Jobs && q.Verb == "delete" && options.PropagationPolicy == nil && orphanDependents(options) == nil {
		q.Warn("child pods are preserved by default when jobs are deleted; set propagationPolicy=Background " +
			"to remove them or set propagationPolicy=Orphan to suppress this warning")
	}
	for err = errRaced; errors.Is(err, errRaced); {
		stored := q.s.stored(q.t, q.Namespace, q.Name)
		if stored == nil {
			return deletion{}, apierrors.NewNotFound(q.t.GroupResource(), q.Name)
		}
		if q.live, err = q.s.view(q.ctx, q.t, stored); err == nil {
			result, err = q.tryRemove(stored, options.DeepCopy())
		}
	}
	return result, err
}

func (q *request) tryRemove(stored *store.Record, options *metav1.DeleteOptions) (deletion, error) {
	if q.t == builtin.Namespaces || q.t == builtin.CRDs {
		if record, err := q.terminate(stored, options); record != nil || err != nil {
			return deletion{record: record}, err
		}
	}
	dryRun, obj := len(options.DryRun) > 0, resource.Copy(q.live.Object)
	graceful, waiting, err := rest.BeforeDelete(deleteStrategy(q.t), q.ctx, obj, options)
	if err != nil || waiting {
		return deletion{record: q.live}, err
	}
	if err := q.admitDelete(options); err != nil {
		return deletion{}, err
	}
	setCollectorFinalizers(obj, options, q.t.OrphansByDefault)
	held := len(obj.GetFinalizers()) > 0
	if graceful {
		obj.SetDeletionTimestamp(ptr.To(obj.GetDeletionTimestamp().Rfc3339Copy()))
	} else if held {
		markDeleting(resource.Meta(obj))
	}
	last := q.live
	if graceful || held {
		if last, err = q.save(stored, obj, dryRun); err != nil || held || *options.GracePeriodSeconds > 0 {
			return deletion{record: last}, err
		}
		// Only Pods get here, and they have one version.
		stored = last
	}
	if dryRun {
		return deletion{record: last, gone: true}, nil
	}
	revision, err := q.s.commit(q.ctx, q.t, stored, nil)
	if err == nil && q.t.ReturnsDeleted {
		last = last.At(revision)
	}
	return deletion{record: last, gone: true}, err
}

func (q *request) admitDelete(options *metav1.DeleteOptions) error {
	w := write{old: q.live.Object, options: options, dryRun: len(options.DryRun) > 0}
	if _, err := q.mutate(w); err != nil {
		return err
	}
	return q.consult(w)
}

func markDeleting(meta *metav1.ObjectMeta) {
	if meta.DeletionTimestamp == nil && meta.Generation > 0 {
		meta.Generation++
	}
	if now := resource.Now(); meta.DeletionTimestamp == nil || meta.DeletionTimestamp.After(now.Time) {
		meta.DeletionTimestamp = &now
	}
	meta.DeletionGracePeriodSeconds = ptr.To[int64](0)
}

// terminate handles the kinds whose contents a controller must remove first.
// It returns nil once the common rules take over.
func (q *request) terminate(stored *store.Record, options *metav1.DeleteOptions) (*store.Record, error) {
	obj := resource.Copy(stored.Object)
	if err := q.checkPreconditions(obj, ptr.Deref(options.Preconditions, metav1.Preconditions{})); err != nil {
		return nil, err
	}
	namespace, isNamespace := obj.(*corev1.Namespace)
	if obj.GetDeletionTimestamp() != nil {
		if isNamespace && len(namespace.Spec.Finalizers) > 0 {
			return stored, nil
		}
		return nil, nil
	}
	if err := q.admitDelete(options); err != nil {
		return nil, err
	}
	obj.SetDeletionTimestamp(ptr.To(resource.Now()))
	if isNamespace {
		namespace.Status.Phase = corev1.NamespaceTerminating
		setCollectorFinalizers(obj, options, false)
	} else {
		custom.MarkTerminating(obj.(*crd))
	}
	return q.save(stored, obj, len(options.DryRun) > 0)
}

func (q *request) checkPreconditions(obj resource.Object, wanted metav1.Preconditions) error {
	const text = "Precondition failed: %[1]s in precondition: %[2]v, %[1]s in object meta: %[3]v"
	var mismatch string
	switch {
	case wanted.UID != nil && *wanted.UID != obj.GetUID():
		mismatch = fmt.Sprintf(text, "UID", *wanted.UID, obj.GetUID())
	case wanted.ResourceVersion != nil && *wanted.ResourceVersion != obj.GetResourceVersion():
		mismatch = fmt.Sprintf(text, "ResourceVersion", *wanted.ResourceVersion, obj.GetResourceVersion())
	default:
		return nil
	}
	return apierrors.NewConflict(q.t.GroupResource(), q.Name, errors.New(mismatch))
}

func orphanDependents(options *metav1.DeleteOptions) *bool {
	return options.OrphanDependents //nolint:staticcheck // Deprecated, but still served.
}

// setCollectorFinalizers leaves the finalizer that asks the garbage collector for
// the propagation policy: that of the options, of an earlier finalizer, or of the kind.
func setCollectorFinalizers(obj resource.Object, options *metav1.DeleteOptions, orphanByDefault bool) {
	ours := func(name string) bool {
		return name == metav1.FinalizerOrphanDependents || name == metav1.FinalizerDeleteDependents
	}
	var current, wanted string
	if i := slices.IndexFunc(obj.GetFinalizers(), ours); i >= 0 {
		current = obj.GetFinalizers()[i]
	}
	switch policy, orphan := ptr.Deref(options.PropagationPolicy, ""), orphanDependents(options); {
	case ptr.Deref(orphan, false), policy == metav1.DeletePropagationOrphan:
		wanted = metav1.FinalizerOrphanDependents
	case policy == metav1.DeletePropagationForeground:
		wanted = metav1.FinalizerDeleteDependents
	case orphan != nil, policy == metav1.DeletePropagationBackground:
	case current == "" && orphanByDefault:
		wanted = metav1.FinalizerOrphanDependents
	default:
		wanted = current
	}
	if wanted == current {
		return
	}
	finalizers := slices.DeleteFunc(slices.Clone(obj.GetFinalizers()), ours)
	if wanted != "" {
		finalizers = append(finalizers, wanted)
	}
	obj.SetFinalizers(finalizers)
}

// typer is the rest.RESTDeleteStrategy of kinds that have no grace period.
type typer struct{}

func (typer) ObjectKinds(obj runtime.Object) ([]schema.GroupVersionKind, bool, error) {
	return []schema.GroupVersionKind{obj.GetObjectKind().GroupVersionKind()}, false, nil
}

func (typer) Recognizes(schema.GroupVersionKind) bool { return true }

type podDeletion struct{ typer }

var _ rest.RESTGracefulDeleteStrategy = podDeletion{}

// CheckGracefulDelete gives a grace period only to a Pod that a kubelet may be running.
func (podDeletion) CheckGracefulDelete(_ context.Context, obj runtime.Object, options *metav1.DeleteOptions) bool {
	pod := obj.(*corev1.Pod)
	period := ptr.Deref(options.GracePeriodSeconds, ptr.Deref(pod.Spec.TerminationGracePeriodSeconds, 0))
	if pod.Spec.NodeName == "" || pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded {
		period = 0
	} else if period < 0 {
		period = 1
	}
	options.GracePeriodSeconds = &period
	return true
}

func deleteStrategy(t *resource.Type) rest.RESTDeleteStrategy {
	if t == builtin.Pods {
		return podDeletion{}
	}
	return typer{}
}
