//go:build unix

package guest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"reflect"
	"strconv"
	"syscall"

	"github.com/reconsim/reconsim/internal/operator/build/wire"
)

// dialOut connects to a remote, in a step of the run: even a connection that fails takes time.
func dialOut(network, address string) (net.Conn, error) {
	if turns == nil { // Packages are initialised before any run.
		tell(wire.Event{Kind: wire.Dialed, Text: address})
	} else if c := ask(context.Background(), wire.Request{Method: http.MethodConnect, URL: wire.StreamURL(address)}); c.code != 0 {
		return wire.NewStream(address, c, func(ctx context.Context, data []byte) error {
			if sent := ask(ctx, wire.Request{Method: wire.Send, URL: wire.StreamURL(address), Header: c.header, Body: data}); sent.code == 0 {
				return sent.err
			}
			return nil
		}), nil
	}
	return nil, &net.OpError{Op: "dial", Net: network, Addr: wire.Address(address), Err: os.NewSyscallError("connect", syscall.ECONNREFUSED)}
}

// askPod makes an ordinary request in place of one that would be upgraded to SPDY or a WebSocket.
func askPod(ctx context.Context, url string, input []byte) (http.Header, []byte, error) {
	c := ask(ctx, wire.Request{Method: http.MethodPost, URL: url, Body: input})
	body, err := io.ReadAll(c)
	if err == nil && c.code != http.StatusOK {
		err = errors.New("unable to upgrade connection: " + string(body))
	}
	return c.header.Fields(), body, err
}

// Exec takes the place of client-go's executors. The context may be nil.
func Exec(maybeContext, url any, stdin io.Reader, stdout, stderr io.Writer) (code int, err error) {
	ctx, given := maybeContext.(context.Context)
	if !given {
		ctx = context.Background()
	}
	var input []byte
	if stdin != nil {
		if input, err = io.ReadAll(stdin); err != nil {
			return 0, err
		}
	}
	header, output, err := askPod(ctx, fmt.Sprint(url), input)
	if err != nil {
		return 0, err
	}
	length, _ := strconv.Atoi(header.Get(wire.StdoutHeader)) // The simulator has written it.
	if stdout != nil && length > 0 {
		_, _ = stdout.Write(output[:length]) // An executor only logs this.
	}
	if stderr != nil && length < len(output) {
		_, _ = stderr.Write(output[length:]) // As above.
	}
	return strconv.Atoi(header.Get(wire.ExitHeader))
}

// Forward joins a connection to a port of the Pod that a dialer of client-go's is for.
func Forward(dialer any, conn net.Conn, port uint16) {
	defer func() { _ = conn.Close() }()
	_, host, err := askPod(context.Background(), urlIn(reflect.ValueOf(dialer)), nil)
	if err != nil {
		return
	}
	pod, err := dialOut("tcp", net.JoinHostPort(string(host), strconv.Itoa(int(port))))
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(pod, conn) // Either end may hang up.
		_ = pod.Close()
	}()
	_, _ = io.Copy(conn, pod) // As above.
}

// urlIn returns the field "url" of a dialer, or of the one that it wraps.
func urlIn(v reflect.Value) string {
	for v.Kind() == reflect.Interface || v.Kind() == reflect.Pointer {
		v = v.Elem()
	}
	if v.Kind() != reflect.Struct {
		return ""
	}
	if url := v.FieldByName("url"); url.Kind() == reflect.Pointer {
		return fmt.Sprint(reflect.NewAt(url.Type().Elem(), url.UnsafePointer()).Interface())
	}
	return urlIn(v.FieldByName("primary")) + urlIn(v.FieldByName("delegate"))
}
