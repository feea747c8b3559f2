// Package report draws findings: a timeline in one self-contained HTML file, an
// index of such files, and a Mermaid sequence diagram.
//
// Whatever an operator or a scenario wrote reaches a page either through
// html/template or as JSON that the script puts into text nodes.
package report

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"strings"

	"github.com/reconsim/reconsim/internal/output/explain"
)

//go:embed assets
var assets embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{"count": explain.Count}).ParseFS(assets, "assets/*.html"))

// frame is a page's own style and script, and the policy that allows nothing else.
type frame struct {
	Policy string
	Style  template.CSS
	Script template.JS
}

func newFrame(styles, scripts []string) frame {
	style, script := bundle(styles), bundle(scripts)
	policy := "default-src 'none'; base-uri 'none'; form-action 'none'; style-src " + hashSource(style)
	if script != "" {
		policy += "; script-src " + hashSource(script) + "; require-trusted-types-for 'script'"
	}
	return frame{Policy: policy, Style: template.CSS(style), Script: template.JS(script)} //nolint:gosec // Both are embedded files.
}

func bundle(names []string) string {
	var out strings.Builder
	for _, name := range names {
		text, err := assets.ReadFile("assets/" + name)
		if err != nil {
			panic(err) // The names are constants.
		}
		out.Write(text)
	}
	// A browser hashes the text after dropping the carriage returns of a Windows checkout.
	return strings.ReplaceAll(out.String(), "\r", "")
}

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
