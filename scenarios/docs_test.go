package scenarios

import (
	"regexp"
	"strings"
	"testing"
)

var yamlBlock = regexp.MustCompile("(?s)```yaml\n(.*?)```")

func TestTheManualsSnippetsLoad(t *testing.T) {
	var snippets [][]string
	for _, page := range []string{"scenarios", "getting-started", "remotes", "openapi", "properties", "faults", "connections"} {
		found := yamlBlock.FindAllStringSubmatch(mustRead(t, "../docs/"+page+".md"), -1)
		if len(found) == 0 {
			t.Errorf("%s.md has no YAML", page)
		}
		snippets = append(snippets, found...)
	}
	files := map[string]string{
		"go.mod":                       "module example.com/user\ngo 1.21\nrequire example.com/gadgets v0.0.0\nreplace example.com/gadgets => ./gadgets\n",
		"gadgets/go.mod":               "module example.com/gadgets\ngo 1.21\n",
		"test/sim/testdata/cloud.yaml": "openapi: 3.0.0\npaths: {'/v1/accounts/{id}': {get: {}}, '/v1/accounts/{id}/servers': {post: {}}, '/v1/servers/{id}': {get: {}}, '/v1/servers/{id}/stop': {post: {}}}",
		"cmd/main.go":                  "package main\n",
		// The page's replay file refers to its first scenario.
		"test/sim/testdata/upgrade.yaml": snippets[0][1],
	}
	for _, manifest := range []string{
		"gadgets/config/crd/a.yaml", "test/sim/config/crd/a.yaml", "test/sim/testdata/widget.yaml", "test/sim/testdata/dump.yaml",
		"config/crd/a.yaml", "config/webhook/a.yaml", "config/default/a.yaml", "config/samples/webapp_v1_guestbook.yaml",
	} {
		files[manifest] = widget
	}
	t.Setenv("GOWORK", "off")
	inFolder(t, files)
	for _, snippet := range snippets {
		text := snippet[1]
		if strings.Contains(text, "kind: Replay") {
			if _, err := parseReplay(place{path: "test/sim/testdata/reconsim/r.yaml"}, []byte(text)); err != nil {
				t.Errorf("%v\n%s", err, text)
			}
			continue
		}
		if !strings.HasPrefix(text, "apiVersion") {
			text = head + text
		}
		if !strings.Contains(text, "\nsteps:") {
			text += "steps: []\n"
		}
		if _, err := Parse("test/sim/testdata/s.yaml", []byte(text)); err != nil {
			t.Errorf("%v\n%s", err, text)
		}
		if err := checkAgainstSchema(t, text); err != nil {
			t.Errorf("the schema: %v\n%s", err, text)
		}
	}
}
