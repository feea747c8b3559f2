//go:build unix

package guest

import (
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/reconsim/reconsim/internal/operator/build/wire"
)

// The simulator numbers the tasks that it starts from 1, and informers have the rest.
const firstInformer = 1 << 31

var (
	informers uint32
	wanted    map[want]bool
)

type want struct {
	group, version, kind string
	watched              bool
}

// Starting is called when a controller starts to wait for its caches.
func Starting(name string) { tell(wire.Event{Kind: wire.Starting, Text: name}) }

// Failed is called with what a reconcile returns, and with the errors that a
// controller hands to client-go.
func Failed(err error) {
	if err != nil {
		tell(wire.Event{Kind: wire.Failed, Text: fmt.Sprint(err)})
	}
}

// Panicked is called while the stack of a panic unwinds.
func Panicked(value any) {
	tell(wire.Event{Kind: wire.Panicked, Text: fmt.Sprint(value), Stack: stack()})
}

// Campaigning is called when the program starts to compete for a Lease.
func Campaigning() { tell(wire.Event{Kind: wire.Campaigning}) }

// Leading is called when it has the Lease, and reports whether it must renew it. With no
// rival nobody looks, and renewing would be most of the steps of a run.
func Leading() (mustRenew bool) {
	tell(wire.Event{Kind: wire.Leading})
	return !alone
}

// Informing makes the calling goroutine, and those that it starts, an informer's. They
// would otherwise belong to whichever reconcile first read their kind.
func Informing(of reflect.Type, resync time.Duration) {
	if currentTask() >= firstInformer {
		return
	}
	enterTask(firstInformer + informers)
	informers++
	event := wire.Event{Kind: wire.Informing, Number: int64(resync)}
	if of != nil && of.Kind() == reflect.Pointer {
		event.Text = of.Elem().Name()
	}
	tell(event)
}

// Wants is called when a client or a cache looks for a kind, which may not be served.
func Wants(group, version, kind string, watched bool) {
	if wanted == nil {
		wanted = map[want]bool{}
	}
	if w := (want{group, version, kind, watched}); !wanted[w] {
		wanted[w] = true
		tellNow(wire.Event{Kind: wire.Wants, Flag: watched, Object: &wire.Object{Group: group, Version: version, Kind: kind}})
	}
}

// Read is called with each object that a cache gives. One that it lacks has no UID, and
// its whole key for a name.
func Read(group, kind, namespace, name, uid, resourceVersion string, finalizers []string) {
	if before, after, ok := strings.Cut(name, "/"); ok && uid == "" {
		namespace, name = before, after
	}
	if task := currentTask(); (task != 0 || testing) && task < firstInformer {
		tell(wire.Event{Kind: wire.Read, Object: &wire.Object{
			Group: group, Kind: kind, Namespace: namespace, Name: name, UID: uid, ResourceVersion: resourceVersion, Finalizers: finalizers,
		}})
	}
}
