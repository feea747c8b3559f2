package custom

import (
	"fmt"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
)

type condition = apiextensionsv1.CustomResourceDefinitionCondition

// Establish returns the status that the naming and establishing controllers
// would give a CRD, among the other CRDs of its group.
func Establish(crd *apiextensionsv1.CustomResourceDefinition, others []*apiextensionsv1.CustomResourceDefinition) apiextensionsv1.CustomResourceDefinitionStatus {
	status := *crd.Status.DeepCopy()
	accepted := acceptNames(crd.Spec.Names, &status.AcceptedNames, others)
	setCondition(&status, accepted)
	switch {
	case apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established):
	case accepted.Status == apiextensionsv1.ConditionTrue:
		setCondition(&status, condition{
			Type: apiextensionsv1.Established, Status: apiextensionsv1.ConditionTrue,
			Reason: "InitialNamesAccepted", Message: "the initial names have been accepted",
		})
	default:
		setCondition(&status, condition{
			Type: apiextensionsv1.Established, Status: apiextensionsv1.ConditionFalse,
			Reason: "NotAccepted", Message: "not all names are accepted",
		})
	}
	return status
}

// acceptNames moves each wanted name that is free into held. The last clash is the one reported.
func acceptNames(
	wanted apiextensionsv1.CustomResourceDefinitionNames, held *apiextensionsv1.CustomResourceDefinitionNames,
	others []*apiextensionsv1.CustomResourceDefinition,
) condition {
	var resources, kinds []string
	for _, other := range others {
		names := other.Status.AcceptedNames
		resources = append(append(resources, names.Plural, names.Singular), names.ShortNames...)
		kinds = append(kinds, names.Kind, names.ListKind)
	}
	result := condition{Type: apiextensionsv1.NamesAccepted, Status: apiextensionsv1.ConditionTrue, Reason: "NoConflicts", Message: "no conflicts found"}
	free := func(reason string, taken []string, names ...string) bool {
		var clashes []error
		for _, name := range names {
			if slices.Contains(taken, name) {
				clashes = append(clashes, fmt.Errorf("%q is already in use", name))
			}
		}
		if len(clashes) > 0 {
			result.Status, result.Reason, result.Message = apiextensionsv1.ConditionFalse, reason, utilerrors.NewAggregate(clashes).Error()
		}
		return len(clashes) == 0
	}
	if free("PluralConflict", resources, wanted.Plural) {
		held.Plural = wanted.Plural
	}
	if free("SingularConflict", resources, wanted.Singular) {
		held.Singular = wanted.Singular
	}
	if free("ShortNamesConflict", resources, wanted.ShortNames...) {
		held.ShortNames = wanted.ShortNames
	}
	if free("KindConflict", kinds, wanted.Kind) {
		held.Kind = wanted.Kind
	}
	if free("ListKindConflict", kinds, wanted.ListKind) {
		held.ListKind = wanted.ListKind
	}
	held.Categories = wanted.Categories
	return result
}

// MarkTerminating does to a CRD what its first DELETE does, beside the timestamp.
func MarkTerminating(crd *apiextensionsv1.CustomResourceDefinition) {
	if !slices.Contains(crd.Finalizers, apiextensionsv1.CustomResourceCleanupFinalizer) {
		crd.Finalizers = append(slices.Clone(crd.Finalizers), apiextensionsv1.CustomResourceCleanupFinalizer)
	}
	crd.Status = *crd.Status.DeepCopy()
	setCondition(&crd.Status, condition{
		Type: apiextensionsv1.Terminating, Status: apiextensionsv1.ConditionTrue, Reason: "InstanceDeletionPending",
		Message: "CustomResourceDefinition marked for deletion; CustomResource deletion will begin soon",
	})
}

func setCondition(status *apiextensionsv1.CustomResourceDefinitionStatus, next condition) {
	next.LastTransitionTime = resource.Now()
	for i, current := range status.Conditions {
		if current.Type == next.Type {
			if current.Status == next.Status {
				next.LastTransitionTime = current.LastTransitionTime
			}
			status.Conditions[i] = next
			return
		}
	}
	status.Conditions = append(status.Conditions, next)
}
