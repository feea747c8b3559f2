package network

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/http/httptrace"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/net/dns/dnsmessage"
)

// Guard returns a context with which no dialer connects to a real address during a run. The
// addresses of simulated Pods and Services may well be someone's on the real network.
func Guard(ctx context.Context) context.Context {
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{ConnectStart: func(network, address string) {
		if run := inRun(); run != nil && network != "unix" {
			run.Escaping(address)
			runtime.Goexit() // The hook has no way to refuse.
		}
	}})
}

var refusedDial = regexp.MustCompile(`dial \w+ (\S+): connect: machine is not on the network`)

// Refused returns the address in an error that comes from a connection that Seal has had refused, or "".
func Refused(errorText string) string {
	if match := refusedDial.FindStringSubmatch(errorText); match != nil {
		return match[1]
	}
	return ""
}

// sealed is true if names are not looked up outside a run either.
var sealed atomic.Bool

// resolver knows no name but those of the hosts file during a run.
var resolver = sync.OnceValue(func() *net.Resolver {
	refuse := func(context.Context, string, string) (net.Conn, error) {
		return nil, errors.New("reconsim refuses the real network")
	}
	// The first lookup makes channels for the whole process, which must not be a bubble's.
	_, _ = (&net.Resolver{PreferGo: true, Dial: refuse}).LookupHost(context.Background(), APIHost+".")
	return &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, server string) (net.Conn, error) {
		if run := inRun(); run != nil {
			client, other := net.Pipe()
			go denyName(run, other)
			return client, nil
		}
		if sealed.Load() {
			return refuse(ctx, network, server)
		}
		return new(net.Dialer).DialContext(ctx, network, server) // Another test of the same process.
	}}
})

// denyName answers the one query of a connection, which is framed as over TCP.
func denyName(run Run, conn net.Conn) {
	defer func() { _ = conn.Close() }()
	var length uint16
	if binary.Read(conn, binary.BigEndian, &length) != nil {
		return
	}
	var message dnsmessage.Message
	query := make([]byte, length)
	if _, err := io.ReadFull(conn, query); err != nil || message.Unpack(query) != nil || len(message.Questions) == 0 {
		return
	}
	run.LookedUp(strings.TrimSuffix(message.Questions[0].Name.String(), "."))
	message.Response, message.RecursionAvailable, message.RCode = true, true, dnsmessage.RCodeNameError
	if answer, err := message.Pack(); err == nil {
		_, _ = conn.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(answer))), answer...)) // The caller may have hung up.
	}
}
