package kit

import (
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

// SpecChanged passes an update that raised the generation or replaced the
// object. After a relist, a deletion and a new object of the same name arrive as
// one update, whose generations may well be equal.
var SpecChanged = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	return e.ObjectOld.GetGeneration() != e.ObjectNew.GetGeneration() || e.ObjectOld.GetUID() != e.ObjectNew.GetUID()
}}

// Recheck asks for one more reconcile if this one wrote a child. A child that
// is made and deleted while its watch is broken causes no event at all.
func Recheck(wrote bool) ctrl.Result {
	if wrote {
		return ctrl.Result{RequeueAfter: 5 * time.Second}
	}
	return ctrl.Result{}
}
