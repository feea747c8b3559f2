//go:build unix

package guest

import (
	"cmp"
	"net"
	"net/url"
	"runtime"
	"strconv"
	"strings"

	"github.com/reconsim/reconsim/internal/operator/build/wire"
)

var (
	// testing is true in a test binary.
	testing bool
	// tests has those of package testing that have begun and not ended.
	tests map[string]*wire.Spec
	// failing says that the next line that a test logs is a failure.
	failing   bool
	suggested int
	// apiServers has the ports of envtest's.
	apiServers map[int]bool
)

// LiveTest is Live for a test binary.
func LiveTest() {
	testing, tests, apiServers = true, map[string]*wire.Spec{}, map[int]bool{}
	Live()
}

// TestBegan is called when a test starts, with the address of its function.
func TestBegan(name string, function uintptr) {
	if name == "" || !testing {
		return // It is the root of all tests.
	}
	spec := &wire.Spec{Name: name}
	if file, line := runtime.FuncForPC(function).FileLine(function); strings.HasSuffix(file, "_test.go") {
		spec.Place = file + ":" + strconv.Itoa(line)
	}
	tests[name] = spec
	tellNow(wire.Event{Kind: wire.SpecBegan, Spec: spec})
}

// TestParallel is called when a test asks to run beside others.
func TestParallel(name string) {
	if spec := tests[name]; spec != nil {
		tellNow(wire.Event{Kind: wire.SpecParallel, Spec: spec})
	}
}

// TestFailing is called by Error, Fatal and their like.
func TestFailing() { failing = true }

// TestLogged is called with a line that a test logs, which starts with its "file:line: ".
func TestLogged(name, line string) {
	if spec := tests[name]; spec != nil && failing && spec.Message == "" {
		spec.Site, line, _ = strings.Cut(line, ": ")
		spec.Message = cmp.Or(strings.TrimSpace(line), "failed")
	}
	failing = false
}

// TestEnded is called when a test and its subtests have ended.
func TestEnded(name string, failed, skipped bool) {
	if spec := tests[name]; spec != nil {
		delete(tests, name)
		spec.Failed, spec.Skipped = failed, skipped && !failed
		tellNow(wire.Event{Kind: wire.SpecEnded, Spec: spec})
	}
}

func ginkgoSpec(name, place string, isNode bool) *wire.Spec {
	if isNode {
		return &wire.Spec{Kind: wire.GinkgoNode, Name: "[" + name + "]", Place: place}
	}
	return &wire.Spec{Kind: wire.GinkgoSpec, Name: name, Place: place}
}

// SpecBegan is called when Ginkgo starts a spec, or a node of the suite such as BeforeSuite.
func SpecBegan(name, place string, isNode bool) {
	tellNow(wire.Event{Kind: wire.SpecBegan, Spec: ginkgoSpec(name, place, isNode)})
}

// SpecEnded is called when it has ended. One that Ginkgo leaves out has not begun.
func SpecEnded(name, place string, isNode, failed, skipped bool, message, site string) {
	spec := ginkgoSpec(name, place, isNode)
	if spec.Failed, spec.Skipped = failed, skipped; failed {
		spec.Message, spec.Site = cmp.Or(strings.TrimSpace(message), "failed"), site
	}
	tellNow(wire.Event{Kind: wire.SpecEnded, Spec: spec})
}

// SuggestPort takes the place of envtest's search for a free port.
func SuggestPort(host string) (port int, address string, err error) {
	if net.ParseIP(host) == nil {
		host = "127.0.0.1"
	}
	suggested++
	return wire.SuggestedPorts + suggested, host, nil
}

// ControlPlane takes the place of the start or the end of one of envtest's processes, which
// is known by where its health is checked. That of etcd does nothing.
func ControlPlane(start bool, port, healthPath string, args []string) {
	number, _ := strconv.ParseInt(port, 10, 64) // A process that never started has none.
	event := wire.Event{Kind: wire.ServerStopped, Number: number}
	if start {
		event.Kind, event.Text = wire.ServerStarted, strings.Join(args, "\n")
	}
	if healthPath == "/healthz" && testing {
		apiServers[int(number)] = true
		tellNow(event)
	}
}

// Token says who a user of envtest's is. No TLS takes place, so its certificate cannot.
func Token(name string, groups []string) string {
	return wire.TokenPrefix + url.Values{"name": {name}, "group": groups}.Encode()
}
