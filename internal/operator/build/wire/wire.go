// Package wire is what the simulator and a program say to each other. They take turns:
// the simulator sends a Turn, and the program runs until every goroutine is blocked and
// answers with a Report. It is compiled into programs, so it imports only the standard
// library.
package wire

import (
	"maps"
	"slices"
)

// The descriptors on which a program reads and writes.
const (
	In  = 3
	Out = 4
)

// What the simulator writes, as one byte, to a program that has initialised its packages.
const (
	// Fork asks for a life in a child process, and Become for one in this process.
	Fork   = 'F'
	Become = 'B'
)

// A message is a length of four bytes and so many bytes. These take the place of
// a length.
const (
	// Initialised is a program's first word.
	Initialised = 1<<32 - 1
	// Forked has a child's process ID in its low bits, and Ended its wait status.
	Forked = 3 << 30
	Ended  = 2 << 30
	// Hold has a life wait for orders as if it had just initialised its packages, which it then says.
	Hold = 1<<32 - 2
)

// Mounts names the variable that lists the folders of the machine that a test binary sees
// a copy of. The binary starts in the folder that PWD names.
const Mounts = "RECONSIM_MOUNTS"

// Where the ports start that envtest is given, and those that a program leaves to the system.
const (
	SuggestedPorts = 30000
	FreePorts      = 32768
)

// The schemes of the requests that a test binary makes before it listens, and before it
// finds that nothing does. The port follows.
const (
	Listening = "listen"
	Knocking  = "knock"
)

// TokenPrefix starts the bearer token of a user that envtest has added. The rest is a
// query string, with one "name" and any number of "group".
const TokenPrefix = "reconsim?"

// Turn lets a program run.
type Turn struct {
	// Now is the virtual time, in nanoseconds since 1970.
	Now int64
	// Until, if later, lets the program go through its timers up to then, for as long as it
	// has nothing to report.
	Until int64
	// Seed, unless it is 0, starts the program's chance afresh.
	Seed uint64
	// Start is set in the first turn of a life.
	Start   *Start
	Replies []Reply
	// Requests are for the program's own servers. Each is a task, with its ID.
	Requests []Request
	Work     []Work
	// Terminate delivers SIGTERM, and Kill ends the life with no Report.
	Terminate, Kill bool
}

// Start begins a life.
type Start struct {
	// Alone says that no other replica competes for the program's Lease.
	Alone bool
	// Dir, if set, is its working directory, and Args are added to its arguments.
	Dir  string
	Args []string
}

// Request is an HTTP request, in either direction.
type Request struct {
	ID          uint32
	Method, URL string
	Header      Header
	Body        []byte
	// Port is that of the program's server.
	Port int
}

// Reply is the answer to a Request, or the next part of it.
type Reply struct {
	ID uint32
	// Code and Header come with the first part.
	Code   int
	Header Header
	Body   []byte
	Last   bool
	// Failure, in the last part, is why the connection broke.
	Failure Failure
}

// Failure is an error of the network.
type Failure int

// The failures.
const (
	Refused Failure = iota + 1
	Reset
)

// Header is names and values in turn. A map would be encoded in any order.
type Header []string

// HeaderOf flattens an http.Header.
func HeaderOf(fields map[string][]string) (h Header) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		for _, value := range fields[name] {
			h = append(h, name, value)
		}
	}
	return h
}

// Fields reverses HeaderOf.
func (h Header) Fields() map[string][]string {
	fields := make(map[string][]string, len(h)/2)
	for pair := range slices.Chunk(h, 2) {
		fields[pair[0]] = append(fields[pair[0]], pair[1])
	}
	return fields
}

// Work hands a key to an idle worker of a queue, as a new task.
type Work struct{ Queue, Key, Task uint32 }

// Report is what a program has done.
type Report struct {
	// Frames are those that the events' stacks have for the first time.
	Frames []Frame
	Events []Event
	// Idle ends the turn. Timer is then when the next timer is due, or 0, and Clock
	// the time of the last one that it went on to by itself, or 0.
	Idle         bool
	Timer, Clock int64
}

// Frame names a program counter.
type Frame struct {
	PC             uintptr
	Function, File string
	Line           int
}

// Event is one thing that a task did. Task 0 is the program as a whole.
type Event struct {
	Kind  Kind
	Task  uint32
	Stack []uintptr
	// ID, Key, Number, Text and Flag mean what Kind says.
	ID, Key uint32
	Number  int64
	Text    string
	Flag    bool

	Request *Request
	Reply   *Reply
	Object  *Object
	Spec    *Spec
}

// Kind is a kind of Event.
type Kind int

// The kinds of event.
const (
	// Sent is Request, and Abandoned that the caller of request ID has gone.
	Sent Kind = iota + 1
	Abandoned
	// Answered is Reply, to a request of the simulator's.
	Answered
	// Serving says that port Number has an HTTP server, with TLS if Flag. Closed says
	// that it no longer has.
	Serving
	Closed

	// QueueMade is queue ID, named Text. With Flag, adding a key cancels its timer.
	QueueMade
	// KeyNamed says that Key of queue ID is Text. With Flag, the key only names an object,
	// so that it may be queued again at any time.
	KeyNamed
	// Added queues Key of queue ID after Number nanoseconds; with Flag, as a retry.
	Added
	// Waiting is a worker of queue ID that wants a key, and Finished that it is done with Key.
	Waiting
	Finished
	// QueueShut is the end of queue ID.
	QueueShut
	// Failed is the error Text of the task, and Panicked its panic, which is recovered.
	Failed
	Panicked

	// Starting is a controller whose queue is named Text.
	Starting
	// Campaigning and Leading are the states of a leader election.
	Campaigning
	Leading
	// Informing starts a task that fills a cache with the Go type Text, and resyncs it
	// after Number nanoseconds.
	Informing
	// Read is Object, as a cache gave it. It has no UID if the cache lacked it.
	Read
	// Wants is the kind of Object, which a client uses or, with Flag, watches.
	Wants

	// Dialed is a connection to the address Text before main, LookedUp a lookup of the name
	// Text, and Executed the start of the command Text. All were refused.
	Dialed
	LookedUp
	Executed

	// ServerStarted is envtest's API server on port Number, with a flag on each line of
	// Text, and ServerStopped its end.
	ServerStarted
	ServerStopped
	// SpecBegan and SpecEnded are Spec's. SpecParallel says that it now runs beside others.
	SpecBegan
	SpecParallel
	SpecEnded
)

// Spec is a test of package testing, or one of Ginkgo's specs or suite nodes.
type Spec struct {
	Kind SpecKind
	Name string
	// Place is the "file:line" that declares it, if that is known.
	Place           string
	Failed, Skipped bool
	// Message is that of its first failure, and Site the "file:line" of that. A test that
	// failed only because a subtest did has none.
	Message, Site string
}

// SpecKind says what sort of thing a Spec is.
type SpecKind int

// The kinds of Spec.
const (
	GoTest SpecKind = iota
	GinkgoSpec
	// GinkgoNode is such as BeforeSuite.
	GinkgoNode
)

// Object is what the simulator needs to know of a Kubernetes object.
type Object struct {
	Group, Version, Kind, Namespace, Name string
	UID, ResourceVersion                  string
	Finalizers                            []string
}
