package cli

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const root = "../.."

// snippets returns the manual's fenced blocks of one language, by page.
func snippets(t *testing.T, language string) map[string][]string {
	pages, _ := filepath.Glob(root + "/docs/*.md") // The pattern is well formed.
	block := regexp.MustCompile("(?s)```" + language + "\n(.*?)```")
	found := map[string][]string{}
	for _, page := range append(pages, root+"/README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range block.FindAllStringSubmatch(string(text), -1) {
			found[page] = append(found[page], match[1])
		}
	}
	if len(found) == 0 {
		t.Fatalf("the manual has no %s", language)
	}
	return found
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestTheManualsGoIsPartOfATestThatRuns(t *testing.T) {
	var tests strings.Builder
	if err := filepath.WalkDir(root+"/examples", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, "_test.go") {
			return err
		}
		text, err := os.ReadFile(path)
		tests.WriteString(squeeze(string(text)))
		return err
	}); err != nil {
		t.Fatal(err)
	}
	for page, blocks := range snippets(t, "go") {
		for _, block := range blocks {
			if !strings.Contains(tests.String(), squeeze(block)) {
				t.Errorf("%s: no test under examples has\n%s", page, block)
			}
		}
	}
}

var commandLine = regexp.MustCompile(`(?m)(?:^|\s|\./cmd/)reconsim ([a-z][^#|>&\n]*)`)

func TestTheManualsCommandsAndFlagsExist(t *testing.T) {
	for page, blocks := range snippets(t, "sh") {
		for _, line := range commandLine.FindAllStringSubmatch(strings.Join(blocks, ""), -1) {
			words := slices.DeleteFunc(strings.Fields(line[1]), func(word string) bool { return word == `\` })
			cmd, rest, err := rootCommand().Find(words)
			if err == nil {
				err = cmd.ParseFlags(rest)
			}
			if err == nil {
				err = cmd.ValidateArgs(cmd.Flags().Args())
			}
			if err != nil {
				t.Errorf("%s: reconsim %s: %v", page, line[1], err)
			}
		}
	}
}
