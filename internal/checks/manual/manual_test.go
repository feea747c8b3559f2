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
	const changes = "git status --porcelain"
	steps := scripts(t, gettingStarted)
	contains(t, u.run(t, u.project, steps[0]), "Deployment guestbook-system/guestbook-controller-manager", "reconciled 1 of 1 sample", "PASS  lifecycle")
	if changed := u.run(t, u.project, changes); changed != "" {
		t.Errorf("check changed the repository:\n%s", changed)
	}
	contains(t, u.run(t, u.project, strings.Join(steps[1:], "")), "ok  \texample.com/guestbook/test/sim")
	if changed := u.run(t, u.project, changes); changed != "?? test/sim/\n" {
		t.Errorf("init should add test/sim and nothing else:\n%s", changed)
	}

	t.Run("runs the catalogue from an empty folder", func(t *testing.T) {
		u.run(t, filepath.Join(u.home, "reconsim"), "make dist; mkdir ../archive; tar -xzf dist/*.tar.gz -C ../archive")
		for _, command := range []string{"reconsim", filepath.Join(u.home, "archive", "reconsim")} {
			contains(t, u.run(t, t.TempDir(), command+" run --runs 30"), "FOUND  webhook-denial/bug", "PASS  webhook-denial/fixed")
		}
	})

	t.Run("README.md", func(t *testing.T) {
		readme := scripts(t, "../../../README.md")
		contains(t, u.run(t, filepath.Join(u.home, "reconsim"), readme[0]), "is never deleted")
		contains(t, u.run(t, u.project, strings.Join(readme[1:], "")), "PASS  lifecycle")
	})
	pages, _ := filepath.Glob("../../../docs/*.md") // The pattern is well formed.
	for _, page := range pages {
		if commands := script(t, page); commands != "" && page != gettingStarted && page != debugging {
			t.Run(filepath.Base(page), func(t *testing.T) { u.run(t, u.project, "rm -rf out\n"+commands) })
		}
	}

	t.Run("plants a finalizer bug", func(t *testing.T) {
		u.edit(t, `RemoveFinalizer(&book, "webapp.example.com/cleanup")`, `RemoveFinalizer(&book, "webapp.example.com/clean-up")`)
		for _, command := range []string{"reconsim check --runs 5 # exits 1", "go test ./test/sim # exits 1"} {
			contains(t, u.run(t, u.project, checked(command)),
				"terminates: Guestbook samples/guestbook-sample is never deleted", `finalizer "webapp.example.com/cleanup"`, "guestbook_controller.go:")
		}
	})
	t.Run(filepath.Base(debugging), func(t *testing.T) {
		if os.Getenv("DEBUGGER") == "" {
			t.Skip("set DEBUGGER=1 to build everything once more, for Delve")
		}
		u.useHarness(t)
		contains(t, u.run(t, u.project, "! go test ./test/sim"), "Saved:")
		u.run(t, u.home, "go install github.com/go-delve/delve/cmd/dlv@v1.27.2")
		contains(t, u.run(t, u.project, script(t, debugging)), "> [Breakpoint 1] "+module+"/internal/play/engine.Breakpoint", "> [Breakpoint 2] example.com/guestbook")
	})
}
