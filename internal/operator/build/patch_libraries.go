package build

import "strings"

const (
	clientGo          = "k8s.io/client-go/"
	controllerRuntime = "sigs.k8s.io/controller-runtime/pkg/"
)

// libraryPatches show the simulator a program's queues, reconciles and caches. Each serves
// every version of its package, which is why it may look at the source first.
var libraryPatches = map[string]func(sources) patch{
	clientGo + "util/workqueue":                    workQueue,
	controllerRuntime + "controller/priorityqueue": priorityQueue,
	controllerRuntime + "internal/controller": always(patch{
		added: "controller.txt",
		calls: []string{"Starting(string)", "Failed(error)"},
		edits: []edit{
			before("Controller.Start", "guestStarting(c.Name)"),
			replace(`c\.Do\.Reconcile\([\w, ]*\)`, "simReconciled($0)"),
		},
	}),
	controllerRuntime + "cache/internal": always(patch{
		added: "cache.txt",
		calls: []string{wantsCall, "Read(group, kind, namespace, name, uid, resourceVersion string, finalizers []string)"},
		edits: []edit{
			before("Informers(Map)?.Get", "guestWants(gvk.Group, gvk.Version, gvk.Kind, true)"),
			replace(`c\.indexer\.GetByKey\(`, "c.simGet("),
			replace(`SetList\(out, (\w+)\)`, "SetList(out, c.simListed($1))"),
		},
	}),
	controllerRuntime + "client": always(patch{
		calls: []string{wantsCall},
		edits: []edit{before(`\w+.newResource`, "guestWants(gvk.Group, gvk.Version, gvk.Kind, false)")},
	}),
	// No connection uses a certificate, so there is no need to wake up and read it again.
	controllerRuntime + "certwatcher": always(patch{
		edits: []edit{optional(replace(`const defaultWatchInterval = .*`, "const defaultWatchInterval = 24 * time.Hour"))},
	}),
	clientGo + "tools/cache": always(patch{
		imports: []string{"reflect", "time"},
		calls:   []string{"Informing(reflect.Type, time.Duration)"},
		edits: []edit{
			before("Reflector.Run", informing),
			optional(before("Reflector.RunWithContext", informing)),
		},
	}),
	// What would be streams of SPDY or of a WebSocket are requests, and connections to the Pod.
	clientGo + "tools/remotecommand": always(patch{
		added: "exec.txt", imports: []string{"io"},
		calls: []string{"Exec(ctx, url interface{}, stdin io.Reader, stdout, stderr io.Writer) (int, error)"},
		edits: []edit{
			before("(spdyS|wsS|s)treamExecutor.Stream", "return simExec(nil, e.url, options)"),
			optional(before("(spdyS|wsS|s)treamExecutor.StreamWithContext", "return simExec(ctx, e.url, options)")),
		},
	}),
	clientGo + "tools/portforward": always(patch{
		imports: []string{"net"}, calls: []string{"Forward(dialer interface{}, conn net.Conn, port uint16)"},
		edits: []edit{
			before("PortForwarder.ForwardPorts", "defer pf.Close(); return pf.forward()"),
			replace(`pf\.streamConn\.CloseChan\(\)`, "(<-chan bool)(nil)"),
			before("PortForwarder.handleConnection", "guestForward(pf.dialer, conn, port.Remote); return"),
		},
	}),
	clientGo + "tools/leaderelection": always(patch{
		calls: []string{"Campaigning()", "Leading() bool"},
		edits: []edit{
			before("LeaderElector.acquire", "guestCampaigning()"),
			before("LeaderElector.renew", "if !guestLeading() { <-ctx.Done() }"),
		},
	}),
	"k8s.io/apimachinery/pkg/util/runtime": always(patch{
		calls: []string{"Panicked(interface{})", "Failed(error)"},
		edits: []edit{
			before("logPanic", "if r != http.ErrAbortHandler { guestPanicked(r) }"),
			before("logError", "guestFailed(err)"),
		},
	}),
	"golang.org/x/sys/unix": always(patch{
		calls: []string{pathCall},
		edits: []edit{
			confinePaths,
			before("socket", "return -1, EACCES"),
			// A watch of files never fires. A real one is slow to close, and old watchers wait
			// for it in a system call, which would stop the only thread.
			optional(before("InotifyInit1", "return Eventfd(0, flags)")),
			optional(before("InotifyAddWatch", "var stat Stat_t; return simWatch(), Stat(pathname, &stat)")),
			optional(before("InotifyRmWatch", "return 0, nil")),
			optional(before("EpollWait", "if msec < 0 { select {} }")),
			optional(before("Kevent", "if timeout == nil && len(events) > 0 { select {} }")),
		},
		added: "unix.txt",
	}),
	// Before v1.0.2 it calls the runtime's map iterator as it was before Go 1.18, and crashes.
	"github.com/modern-go/reflect2": func(s sources) patch {
		const old = `func mapiterinit(rtype unsafe.Pointer, m unsafe.Pointer) *hiter`
		if !s.contain(old) {
			return patch{}
		}
		return patch{edits: []edit{
			replace(`func mapiterinit\(.*`, "func mapiterinit(rtype, m unsafe.Pointer, it *hiter)"),
			replace(`\tvalue +unsafe.Pointer // Must be in second`, "\tvalue, typ, iterator unsafe.Pointer //"),
			replace(`hiter: +mapiterinit\((.*)\),`, "hiter: func() *hiter { it := new(hiter); mapiterinit($1, it); return it }(),"),
		}}
	},
}

func always(p patch) func(sources) patch { return func(sources) patch { return p } }

const (
	wantsCall = "Wants(group, version, kind string, watched bool)"
	informing = "guestInforming(r.expectedType, r.resyncPeriod)"
)

var queueCalls = []string{
	"NameQueue(string)", "NewQueue(dropsTimers bool) uint32", "Retrying(bool)", "Add(uint32, interface{}, time.Duration)",
	"Get(uint32) (interface{}, bool)", "Done(uint32, interface{})", "Len(uint32) int", "ShutDown(uint32)",
}

// workQueue hands the keys and timers of client-go's queues to the simulator. Rate
// limiters stay the program's.
func workQueue(s sources) patch {
	queue, item, inner := "Type", "interface{}", "Interface"
	if s.contain("type Typed[") {
		queue, item, inner = "Typed[T]", "T", "TypedInterface"
	}
	const isOurs = "interface{}(q.INNER).(interface{ simID() uint32 })"
	return patch{imports: []string{"time"}, calls: queueCalls, edits: []edit{
		replace(`^type Typed?(\[\w+ comparable\])? struct \{`, "func (q *"+queue+") simID() uint32 { return q.sim }; $0 sim uint32;"),
		replace(`:= &Typed?(\[T\])?\{`, "$0 sim: guestNewQueue(false),"),
		before(`(\w+\.)?newQueueMetrics`, "guestNameQueue(name)"),
		before("Typed?.Add", "guestAdd(q.sim, item, 0); return"),
		before("Typed?.Get", "got, shut := guestGet(q.sim); item, _ = got.("+item+"); return item, shut"),
		before("Typed?.Done", "guestDone(q.sim, item); return"),
		before("Typed?.Len", "return guestLen(q.sim)"),
		before("Typed?.ShutDown", "guestShutDown(q.sim)"),
		optional(before("Typed?.ShutDownWithDrain", "guestShutDown(q.sim)")),
		before("Typed?.updateUnfinishedWorkLoop", "return"),
		before("delayingType.AddAfter", "if ours, ok := "+strings.Replace(isOurs, "INNER", inner, 1)+"; ok { guestAdd(ours.simID(), item, duration); return }"),
		before("rateLimitingType.AddRateLimited", "guestRetrying(true); defer guestRetrying(false)"),
		optional(replace(`const maxWait = .*`, "const maxWait = 24 * time.Hour")),
	}}
}

// priorityQueue does the same for controller-runtime's. Priorities are dropped, since
// the seed picks among the keys that are due.
func priorityQueue(sources) patch {
	return patch{imports: []string{"time"}, calls: queueCalls, edits: []edit{
		replace(`^type priorityqueue\[.*\] struct \{`, "$0 sim uint32;"),
		replace(`(\w+) := &priorityqueue\[T\]\{`, "guestNameQueue(name); $0 sim: guestNewQueue(true),"),
		replace(`go pq\.\w+\(\)`, ""),
		before("priorityqueue.AddWithOpts", "guestRetrying(o.RateLimited); for _, item := range items { after := o.After; "+
			"if o.RateLimited { if limit := w.rateLimiter.When(item); after == 0 || limit < after { after = limit } }; "+
			"guestAdd(w.sim, item, after) }; guestRetrying(false); return"),
		before("priorityqueue.GetWithPriority", "got, shut := guestGet(w.sim); key, _ := got.(T); return key, 0, shut"),
		before("priorityqueue.Done", "guestDone(w.sim, item); return"),
		before("priorityqueue.Len", "return guestLen(w.sim)"),
		before("priorityqueue.ShutDown", "guestShutDown(w.sim)"),
	}}
}
