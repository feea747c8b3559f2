package webhook

import (
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestPostTrustsTheBundle(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/broken" {
			http.Error(w, "no database", http.StatusInternalServerError)
			return
		}
		_, _ = io.Copy(w, r.Body)
	}))
	defer server.Close()
	bundle := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	var client Client
	if answer, err := client.Post(t.Context(), Endpoint{server.URL, bundle}, time.Minute, []byte("review")); err != nil || string(answer) != "review" {
		t.Errorf("got %q, %v", answer, err)
	}
	for want, to := range map[string]Endpoint{
		`an error on the server ("no database")`: {server.URL + "//broken", bundle},
		"unable to load root certificates":       {server.URL, []byte("not PEM")},
	} {
		if _, err := client.Post(t.Context(), to, time.Minute, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestOnlyLoopbackHostsAreAccepted(t *testing.T) {
	for host, want := range map[string]string{"localhost": "127.0.0.1", "::1": "::1", "192.0.2.1": "", "hooks.system.svc": ""} {
		if got, err := loopbackAddress(host); got != want || (err == nil) != (want != "") {
			t.Errorf("%s: got %q, %v", host, got, err)
		}
	}
}
