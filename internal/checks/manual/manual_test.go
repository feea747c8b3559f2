//go:build manual

package manual

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	gettingStarted = "../../../docs/getting-started.md"
	debugging      = "../../../docs/debugging.md"
)

func contains(t *testing.T, output string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			t.Errorf("no %q in\n%s", text, output)
		}
	}
}

func TestANewUser(t *testing.T) {
	u := newUser(t)
	u.scaffold(t)
	contains(t, u.run(t, u.project, script(t, gettingStarted)), "ok  \texample.com/guestbook/test/sim")

	t.Run("runs the catalogue from an empty folder", func(t *testing.T) {
		u.run(t, filepath.Join(u.home, "reconsim"), "make dist; mkdir ../archive; tar -xzf dist/*.tar.gz -C ../archive")
		for _, command := range []string{"reconsim", filepath.Join(u.home, "archive", "reconsim")} {
			contains(t, u.run(t, t.TempDir(), command+" run --runs 30"), "FOUND  webhook-denial/bug", "PASS  webhook-denial/fixed")
		}
	})

	t.Run("README.md", func(t *testing.T) {
		contains(t, u.run(t, filepath.Join(u.home, "reconsim"), script(t, "../../../README.md")), "is never deleted")
	})
	pages, _ := filepath.Glob("../../../docs/*.md") // The pattern is well formed.
	for _, page := range pages {
		if commands := script(t, page); commands != "" && page != gettingStarted && page != debugging {
			t.Run(filepath.Base(page), func(t *testing.T) { u.run(t, u.project, "rm -rf out\n"+commands) })
		}
	}

	t.Run("plants a finalizer bug", func(t *testing.T) {
		u.edit(t, `RemoveFinalizer(&book, "webapp.example.com/cleanup")`, `RemoveFinalizer(&book, "webapp.example.com/clean-up")`)
		contains(t, u.run(t, u.project, "! go test ./test/sim"),
			"terminates: Guestbook samples/guestbook-sample is never deleted", `finalizer "webapp.example.com/cleanup"`, "guestbook_controller.go:")
	})
	t.Run(filepath.Base(debugging), func(t *testing.T) {
		if os.Getenv("DEBUGGER") == "" {
			t.Skip("set DEBUGGER=1 to build everything once more, for Delve")
		}
		u.run(t, u.home, "go install github.com/go-delve/delve/cmd/dlv@v1.27.2")
		contains(t, u.run(t, u.project, script(t, debugging)), "> [Breakpoint 1] "+module+"/internal/play/engine.Breakpoint", "> [Breakpoint 2] example.com/guestbook")
	})
}
