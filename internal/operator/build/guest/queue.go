//go:build unix

package guest

import (
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/reconsim/reconsim/internal/operator/build/wire"
)

var (
	// queues[i] has the ID i+1.
	queues   []*queue
	nextName string
	retrying bool
)

// queue is the program's end of a work queue. The simulator holds the keys and their
// timers, and picks which goes next.
type queue struct {
	id uint32
	// items[key] is what the program queued, and keys the reverse.
	items []any
	keys  map[any]uint32
	due   map[uint32]bool
	idle  []chan wire.Work
	shut  bool
}

// NameQueue gives the name of the queue that is made next.
func NameQueue(name string) { nextName = name }

// NewQueue returns the ID of a new queue. With dropsTimers, a key that is added loses
// its later wake-up.
func NewQueue(dropsTimers bool) uint32 {
	q := &queue{id: uint32(len(queues) + 1), keys: map[any]uint32{}, due: map[uint32]bool{}}
	queues = append(queues, q)
	tell(wire.Event{Kind: wire.QueueMade, ID: q.id, Text: nextName, Flag: dropsTimers})
	nextName = ""
	return q.id
}

// Retrying says whether what is added now comes from a rate limiter.
func Retrying(on bool) { retrying = on }

// Add queues an item after a delay.
func Add(id uint32, item any, delay time.Duration) {
	q := queues[id-1]
	if q.shut {
		return
	}
	key, known := q.keys[item]
	if !known {
		key = uint32(len(q.items))
		q.items, q.keys[item] = append(q.items, item), key
		text, isName := describe(reflect.ValueOf(item))
		tell(wire.Event{Kind: wire.KeyNamed, ID: id, Key: key, Text: text, Flag: isName})
	}
	if delay <= 0 {
		q.due[key] = true
	}
	tell(wire.Event{Kind: wire.Added, ID: id, Key: key, Number: int64(delay), Flag: retrying})
}

// describe writes an item as its strings and numbers, which for most is "namespace/name".
// isName is false if it holds anything but strings, such as the object of an event.
func describe(item reflect.Value) (text string, isName bool) {
	switch {
	case item.Kind() == reflect.String:
		return item.String(), true
	case item.Kind() == reflect.Struct:
		var parts []string
		isName = true
		for i := range item.NumField() {
			part, onlyStrings := describe(item.Field(i))
			if isName = isName && onlyStrings; part != "" {
				parts = append(parts, part)
			}
		}
		return strings.Join(parts, "/"), isName
	case item.CanInt(), item.CanUint():
		return fmt.Sprint(item), false
	case item.Kind() == reflect.Pointer && item.CanInterface() && !item.IsNil():
		if object, ok := item.Interface().(interface{ GetName() string }); ok {
			return object.GetName(), false
		}
		return item.Type().String(), false
	default:
		return "", false
	}
}

// Get waits for the simulator to hand out an item, and makes the caller its task.
func Get(id uint32) (item any, shut bool) {
	q := queues[id-1]
	if q.shut {
		return nil, true
	}
	enterTask(0)
	handed := make(chan wire.Work, 1)
	q.idle = append(q.idle, handed)
	tell(wire.Event{Kind: wire.Waiting, ID: id})
	work, ok := <-handed
	if !ok {
		return nil, true
	}
	enterTask(work.Task)
	return q.items[work.Key], false
}

func (q *queue) hand(work wire.Work) {
	if !q.shut {
		delete(q.due, work.Key)
		q.idle[0] <- work
		q.idle = q.idle[1:]
	}
}

// Done ends the work on an item.
func Done(id uint32, item any) {
	if key, known := queues[id-1].keys[item]; known {
		tell(wire.Event{Kind: wire.Finished, ID: id, Key: key})
	}
}

// Len counts the items that were added with no delay and have not been handed out.
func Len(id uint32) int { return len(queues[id-1].due) }

// ShutDown sends the queue's workers home.
func ShutDown(id uint32) {
	q := queues[id-1]
	for _, worker := range q.idle {
		close(worker)
	}
	q.idle, q.shut = nil, true
	tell(wire.Event{Kind: wire.QueueShut, ID: id})
}
