//go:build browser

// Package browsertest opens reports in a real Chromium. It is a module of its own
// so that the browser's driver stays out of the module graph of reconsim's users.
package browsertest

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
)

// pages holds the reports of webhook-denial/bug and late-id/bug, and the samples of package report.
var pages string

var drawn = flag.String("pages", "", "open the pages in this `folder`, and draw none")

func TestMain(m *testing.M) {
	code, err := withPages(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func withPages(m *testing.M) (code int, err error) {
	if flag.Parse(); *drawn != "" {
		pages = *drawn
		return withBrowser(m)
	}
	if pages, err = os.MkdirTemp("", "reconsim-pages-"); err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(pages) }()
	command := filepath.Join(pages, "reconsim.exe")
	for _, args := range [][]string{
		{"go", "build", "-ldflags=-w", "-o", command, "./cmd/reconsim"},
		{command, "run", "webhook-denial/bug", "--report", pages},
		{command, "hunt", "late-id/bug", "--runs", "60", "--workers", "1", "--report", pages},
		{"go", "test", "-vet=off", "./internal/output/report", "-pages", pages},
	} {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Dir = filepath.Join("..", "..", "..", "..")
		if out, err := cmd.CombinedOutput(); err != nil {
			return 0, fmt.Errorf("%s: %w\n%s", cmd, err, out)
		}
	}
	return withBrowser(m)
}

// chromium is the browser that the tests share.
var chromium context.Context

func withBrowser(m *testing.M) (code int, err error) {
	path, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	if err != nil {
		return 0, fmt.Errorf("put chromium on PATH, or name it in CHROMIUM: %w", err)
	}
	ctx, cancel := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1440, 1000), chromedp.WSURLReadTimeout(3*time.Minute),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true))...)
	defer cancel()
	chromium, cancel = chromedp.NewContext(ctx)
	defer cancel()
	if err := chromedp.Do(chromium, chromedp.Navigate("about:blank")); err != nil {
		return 0, err
	}
	return m.Run(), nil
}

// tab is one open report.
type tab struct {
	t   *testing.T
	ctx context.Context
}

// open shows a page. Anything that it writes to the console fails the test, and
// that includes a breach of its content security policy.
func open(t *testing.T, pattern string) tab {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(pages, pattern))
	if len(files) != 1 {
		t.Fatalf("%s matches %q, want one page", pattern, files)
	}
	ctx, cancel := chromedp.NewContext(chromium)
	t.Cleanup(cancel)
	ctx, cancel = context.WithTimeout(ctx, 3*time.Minute)
	t.Cleanup(cancel)
	p, console := tab{t, ctx}, chromedp.Console(ctx)
	t.Cleanup(func() {
		const end = "the test is over"
		eval[bool](p, fmt.Sprintf("console.log(%q), true", end))
		for message, err := range console {
			if err != nil {
				t.Fatal(err)
			} else if message.Text == end {
				return
			}
			t.Errorf("console %s: %s", message.Type, message.Text)
		}
	})
	p.do(chromedp.Navigate((&url.URL{Scheme: "file", Path: filepath.ToSlash(files[0])}).String()))
	return p
}

func eval[T any](p tab, expression string) T {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	if err != nil {
		p.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

// painted waits until the page has answered a scroll.
const painted = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done(true))))"

func (p tab) do(action chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	if err := chromedp.Do(p.ctx, action); err != nil {
		p.t.Fatal(err)
	}
	eval[bool](p, painted)
}

func (p tab) press(keys string) {
	p.t.Helper()
	p.do(chromedp.KeyEvent(keys))
}

// click clicks with the mouse on the first match that has a text and is in sight.
func (p tab) click(selector, text string) {
	p.t.Helper()
	point := eval[[]float64](p, fmt.Sprintf(`[...document.querySelectorAll(%q)].filter((node) => node.textContent.includes(%q))
		.map((node) => [node, node.getBoundingClientRect()]).map(([node, box]) => [node, box.x + box.width / 2, box.y + box.height / 2])
		.find(([node, x, y]) => node.contains(document.elementFromPoint(x, y)))?.slice(1) ?? []`, selector, text))
	if len(point) != 2 {
		p.t.Fatalf("no %s with %q is in sight", selector, text)
	}
	p.do(chromedp.MouseClickXY(point[0], point[1]))
}

func (p tab) text(selector string) string {
	p.t.Helper()
	return eval[string](p, fmt.Sprintf(`[...document.querySelectorAll(%q)].map((node) => node.innerText).join("\n")`, selector))
}

func (p tab) count(selector string) int {
	p.t.Helper()
	return eval[int](p, fmt.Sprintf("document.querySelectorAll(%q).length", selector))
}

func (p tab) shows(selector string, wanted ...string) {
	p.t.Helper()
	text := p.text(selector)
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			p.t.Errorf("%s does not show %q, but:\n%s", selector, want, text)
		}
	}
}

func (p tab) lacks(selector, unwanted string) {
	p.t.Helper()
	if strings.Contains(p.text(selector), unwanted) {
		p.t.Errorf("%s shows %q", selector, unwanted)
	}
}

// run runs a statement, and waits for the page to answer.
func (p tab) run(statement string) {
	p.t.Helper()
	eval[bool](p, statement+";"+painted)
}

// reveal scrolls to the first row with a text, among those that are drawn.
func (p tab) reveal(text string) {
	p.t.Helper()
	p.run(fmt.Sprintf(`[...document.querySelectorAll(".row")].find((row) => row.textContent.includes(%q))?.scrollIntoView({block: "center"})`, text))
}

func (p tab) holds(what, condition string) {
	p.t.Helper()
	if !eval[bool](p, "Boolean("+condition+")") {
		p.t.Errorf("not so: %s", what)
	}
}

// copies clicks the button of a command or a report, and pastes.
func (p tab) copies(within, want string) {
	p.t.Helper()
	p.run(fmt.Sprintf("document.querySelector(%q).scrollIntoView({block: 'nearest'})", within+" .copyable > button"))
	p.click(within+" .copyable > button", "Copy")
	reading := browser.SetPermissionParams{Permission: &browser.PermissionDescriptor{Name: "clipboard-read"}, Setting: browser.PermissionSettingGranted}
	if _, err := chromedp.CallBrowser(p.ctx, browser.SetPermission, reading); err != nil {
		p.t.Fatal(err)
	}
	if got := eval[string](p, "navigator.clipboard.readText()"); got != want {
		p.t.Errorf("the clipboard holds %q, want %q", got, want)
	}
}

func (p tab) isAt(step string) {
	p.t.Helper()
	if got := p.text(`.row[aria-selected="true"] .number`); got != step {
		p.t.Errorf("step %q is selected, want %s", got, step)
	}
}
