package build

import "strings"

// Any change to these patches has every program compiled again from nothing, so they hold
// only hooks. The logic is in package guest.

// standardPatches make Go's standard library deterministic, and cut it off from the machine.
var standardPatches = map[string]patch{
	"runtime": {added: "runtime.txt", adapt: forGo127, edits: []edit{
		// One thread, as on wasm.
		replace(`const haveSysmon = .*`, "const haveSysmon = false"),
		before("dolockOSThread", "return"),
		before("dounlockOSThread", "return"),
		before("startTemplateThread", "return"),
		before("newm", `throw("`+SecondThread+`")`),
		before("GOMAXPROCS", "n = 0"),
		before("SetDefaultGOMAXPROCS", "return"),
		before("NumCPU", "return 2"),
		// The simulator runs when nothing else can.
		replace(`beforeIdle\(now, pollUntil\)$`, "simIdle(pollUntil)"),
		before("selectgo", "simSpin()"),
		before("selectnbrecv", "simSpin()"),
		before("Gosched", "if simYielding != nil { simYielding() }"),
		before("gopark", "getg().simSpins = 0"),
		// A goroutine inherits its task.
		replace(`\tparentGoid +uint64`, "$0; simTask, simSpins uint32"),
		replace(`newg\.parentGoid = callergp\.goid`, "$0; newg.simTask, newg.simSpins = callergp.simTask, 0"),
		// The clock is the faketime tag's, from just before objects.Epoch. Events are named
		// after the time, so each reading advances it.
		replace(`var faketime int64 = \d+`, "var faketime int64 = (2208988800 - 60) * 1e9"),
		replace(`return faketime / 1e9,`, "faketime++; $0"),
		replace(`if !\(fd == 1 \|\| fd == 2\) \{`, "if true {"),
		// A life touches each page of its heap for the first time, and a fault for each costs more than the rest.
		replace(`sysMap\(unsafe\.Pointer\(v\), nBase-v, .*\)$`, "$0; if simLiving { sysHugePage(unsafe.Pointer(v), nBase-v) }"),
		// Chance.
		replace(`globalRand\.state\.Init\(\*seed\)`, "*seed = [32]byte{}; $0"),
		replace(`cheaprandn(\(uint32\(norder \+ 1\)\))`, "simSelectRand$1"),
	}},
	"math/rand": {edits: []edit{
		ownStream,
		replace(`type rngSource struct \{`, "$0 simEarly bool;"),
		before("rngSource.Seed", "rng.simEarly = simSeededEarly(seed)"),
		before("rngSource.Uint64", "if rng.simEarly { return runtime_rand() }"),
	}, added: "rand.txt"},
	"math/rand/v2": {edits: []edit{ownStream}},
	"crypto/internal/sysrand": {added: "sysrand.txt", edits: []edit{
		before("Read", "for i := range b { b[i] = byte(simCryptoRand()) }; return"),
	}},
	"os/signal": {added: "signal.txt", edits: []edit{
		before("loop", "return"),
		before("enableSignal", "return"),
		replace(`\tsignalWaitUntilIdle\(\)`, ""),
	}},

	// The file system is the life's root, and there are no sockets and no other processes.
	"syscall": {
		calls: []string{pathCall, "Getwd() string", "Chdir(string) error", "Execute(string) error"},
		edits: []edit{
			confinePaths,
			before("Getwd", "return guestGetwd(), nil"),
			before("Chdir", "return guestChdir(path)"),
			before("socket", "return -1, EACCES"),
			before("forkExec", "return 0, guestExecute(argv0)"),
			before("Exec", "return guestExecute(argv0)"),
			before("Kill", "return EPERM"),
			before("Getpid", "return 1"),
			before("Getuid", "return 65532"),
			before("Getgid", "return 65532"),
		},
	},
	"internal/syscall/unix": {calls: []string{pathCall}, edits: []edit{confinePaths}},
	"os": {edits: []edit{
		before("Hostname", `return Getenv("HOSTNAME"), nil`),
		before("Executable", "return Args[0], nil"),
	}},
	"os/exec": {added: "command.txt", calls: []string{"Command(path string, args, env []string) (string, error)"}, edits: []edit{
		before("Cmd.Start", "return c.simStart()"),
		before("Cmd.Wait", "if c.Process != nil && c.ProcessState == nil { return c.simWait() }"),
	}},
	"net": {
		calls: []string{"Dial(network, address string) (Conn, error)", "Listen(network, address string) (Listener, error)", "LookUp(string) error"},
		edits: []edit{
			before("Dialer.DialContext", "return guestDial(network, address)"),
			before("sysDialer.dialTCP", "if _, err := guestDial(sd.network, sd.address); err != nil { return nil, err }"),
			before("ListenConfig.Listen", "return guestListen(network, address)"),
			before("Resolver.tryOneName", `return dnsmessage.Parser{}, "", guestLookUp(name)`),
		},
	},
	"net/http": {
		imports: []string{"net"},
		calls:   []string{"RoundTrip(*Request) (*Response, bool, error)", "Serving(*Server, Handler, net.Listener)"},
		edits: []edit{
			before("Transport.RoundTrip", "if resp, taken, err := guestRoundTrip(req); taken { return resp, err }"),
			before("Server.Serve", "guestServing(s, serverHandler{s}, l)"),
		},
	},
}

// forGo127 follows that version's runtime, which multiplies with math/bits and has a
// cheap generator of each width.
func forGo127(text string, runtime sources) string {
	if !runtime.contain("mp.cheaprand64 = ") {
		return text
	}
	return strings.NewReplacer(`"internal/runtime/math"`, `math "math/bits"`, "mp.cheaprand, ", "mp.cheaprand = uint32(rand()); mp.cheaprand64, ").Replace(text)
}

// SecondThread is the fatal error of a program whose runtime wants one.
const SecondThread = "reconsim gives a program only one thread"

const pathCall = "Path(dir int, name string) string"

var ownStream = replace(`(//go:linkname runtime_rand) runtime\.rand$`, "$1 runtime.simMathRand")
