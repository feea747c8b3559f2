package fakeremote

import (
	"net"
	"net/http"
)

// FromListener returns a remote that speaks another protocol than HTTP. serve is called once,
// with the listener at which operators' connections arrive, and returns when that is closed.
// inventory may be nil; otherwise it names what the remote holds.
func FromListener(serve func(net.Listener) error, inventory func() []string) http.Handler {
	return streamFake{serve, inventory}
}

type streamFake struct {
	serve     func(net.Listener) error
	inventory func() []string
}

func (f streamFake) Serve(l net.Listener) error { return f.serve(l) }

func (f streamFake) Inventory() []string {
	if f.inventory == nil {
		return nil
	}
	return f.inventory()
}

func (streamFake) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	http.Error(w, "this remote does not speak HTTP", http.StatusBadGateway)
}
