package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/reconsim/reconsim/internal/search"
)

func inProcess(args ...string) (printed string, exit int) {
	var out strings.Builder
	exit = Main(append(args, "--in-process"), &out, &out)
	return out.String(), exit
}

// savedRename finds the failure of finalizer-rename/bug and saves its files.
func savedRename(t *testing.T) (line search.Line) {
	t.Helper()
	printed, exit := inProcess("run", "finalizer-rename/bug", "--json", "--shrink", "0", "--seed", "0", "--runs", "1", "--report", t.TempDir())
	if err := json.Unmarshal([]byte(printed), &line); err != nil || exit != 0 {
		t.Fatalf("exit status %d, %v:\n%s", exit, err, printed)
	}
	return line
}

// serveAt serves a moment until the test ends, and returns the server's URL.
func serveAt(t *testing.T, at string, args ...string) string {
	t.Helper()
	ctx, stop := context.WithCancel(context.Background())
	printed, out := io.Pipe()
	root, ended := rootCommand(), make(chan error, 1)
	root.SetArgs(append([]string{"serve", "--in-process", "--addr", "127.0.0.1:0", "--at", at}, args...))
	root.SetOut(out)
	root.SetErr(io.Discard)
	go func() {
		err := root.ExecuteContext(ctx)
		_ = out.CloseWithError(err)
		ended <- err
	}()
	t.Cleanup(func() {
		stop()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	line, err := bufio.NewReader(printed).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(strings.TrimPrefix(line, "serving on"))
}

func wantTexts(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%.4000s", want, text)
		}
	}
}

func TestReportsAndDiagrams(t *testing.T) {
	saved := savedRename(t)
	page, err := os.ReadFile(saved.Report)
	if err != nil {
		t.Fatal(err)
	}
	wantTexts(t, string(page), "breaks terminates", "is never deleted")

	for version, want := range map[string]struct {
		exit    int
		verdict string
	}{"bug": {1, "breaks terminates"}, "fixed": {0, ">passes<"}} {
		printed, exit := inProcess("replay", saved.Replay, "-q", "--mermaid", "--report", t.TempDir(), "--operator", "namespace-config@"+version)
		wantTexts(t, printed, "```mermaid\nsequenceDiagram", "upgrade namespace-config@"+version)
		_, rest, _ := strings.Cut(printed, "Report:  ")
		path, _, _ := strings.Cut(rest, "\n")
		if page, err = os.ReadFile(path); err != nil || exit != want.exit {
			t.Fatalf("%s: exit status %d, %v:\n%s", version, exit, err, printed)
		}
		wantTexts(t, string(page), want.verdict)
	}
	printed, _ := inProcess("run", "finalizer-rename/bug", "--shrink", "0", "--mermaid")
	wantTexts(t, printed, "FOUND", "```mermaid\nsequenceDiagram")
}

func TestReplayUntil(t *testing.T) {
	file := savedRename(t).Replay
	early, exit := inProcess("replay", file, "--until", "10")
	wantTexts(t, early, "\n   10 ", "kind: NamespaceConfig", "- namespace-config-operator", "stopped at step 10 of")
	if exit != 3 || strings.Contains(early, "\n   11 ") || strings.Contains(early, "deletionTimestamp") || strings.Contains(early, "FAIL") {
		t.Errorf("exit status %d; want 3, and nothing from after step 10:\n%s", exit, early)
	}
	late, _ := inProcess("replay", file, "--until", "last", "-q")
	wantTexts(t, late, "deletionTimestamp")
}

func TestServeAt(t *testing.T) {
	file := savedRename(t).Replay
	for _, c := range []struct {
		step, method string
		code         int
		body         string
	}{
		{"0", http.MethodGet, http.StatusNotFound, "web-defaults"},
		{"last", http.MethodGet, http.StatusOK, `"deletionTimestamp"`},
		{"last", http.MethodDelete, http.StatusMethodNotAllowed, "read-only"},
	} {
		url := serveAt(t, file+":"+c.step) + "/apis/redhatcop.redhat.io/v1alpha1/namespaceconfigs/web-defaults"
		request, _ := http.NewRequestWithContext(t.Context(), c.method, url, nil)
		// A transport of its own, since runs take over the default one.
		reply, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(reply.Body)
		_ = reply.Body.Close()
		if wantTexts(t, string(body), c.body); reply.StatusCode != c.code {
			t.Errorf("%s at step %s: status %d, want %d", c.method, c.step, reply.StatusCode, c.code)
		}
	}
}

func TestBadMoments(t *testing.T) {
	file := savedRename(t).Replay
	for want, args := range map[string][]string{
		"want FILE:STEP":          {"serve", "--at", "failure.yaml"},
		`step "-1"`:               {"serve", "--at", file + ":-1"},
		"has no step 9999":        {"serve", "--at", file + ":9999"},
		"missing.yaml":            {"serve", "--at", "missing.yaml:1"},
		"--operator needs --at":   {"serve", "--operator", "a@b"},
		`step "soon"`:             {"replay", file, "--until", "soon"},
		"namespace-config@absent": {"replay", file, "--until", "1", "--operator", "namespace-config@absent"},
	} {
		printed, exit := inProcess(args...)
		if wantTexts(t, printed, want); exit != 2 {
			t.Errorf("%q: exit status %d, want 2", args, exit)
		}
	}
}
