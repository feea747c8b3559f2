//go:build manual

package manual

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

var (
	shellBlock = regexp.MustCompile("(?s)```(sh|dockerfile|yaml)\n(.*?)```")
	exitStatus = regexp.MustCompile(`#.*\bexits (\d)`)
	longHunt   = regexp.MustCompile(`--for \w+`)
)

// script joins a page's snippets. Each command must succeed, or exit as its comment
// says. Hunts are cut short, a server is waited for, and lines at a debugger's prompt
// become its input. Of a Dockerfile or a workflow, the commands are run.
func script(t *testing.T, page string) string { return strings.Join(scripts(t, page), "") }

// scripts has one for each snippet of a page.
func scripts(t *testing.T, page string) (all []string) {
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	for _, block := range shellBlock.FindAllStringSubmatch(string(text), -1) {
		commands, typed, debugs := strings.Cut(block[2], "\n(dlv) ")
		if debugs {
			all = append(all, fmt.Sprintf("%s --allow-non-terminal-interactive <<'END'\n%sexit\nEND\n", commands, strings.ReplaceAll(typed, "(dlv) ", "")))
			continue
		}
		if block[1] == "yaml" && !strings.Contains(commands, "runs-on:") {
			continue
		}
		var out strings.Builder
		for line := range strings.Lines(commands) {
			line, runs := strings.CutPrefix(strings.TrimSpace(line), map[string]string{"dockerfile": "RUN ", "yaml": "- run: "}[block[1]])
			if !runs {
				continue
			}
			out.WriteString(checked(longHunt.ReplaceAllString(strings.TrimSpace(line), "--for 10s")))
		}
		all = append(all, out.String())
	}
	return all
}

func checked(line string) string {
	command, _, _ := strings.Cut(line, " # ")
	switch command = strings.TrimSpace(command); {
	case command == "", command == "make test": // CI runs that by itself.
		return ""
	case strings.HasSuffix(command, "&"):
		return command + "\nuntil grep -q http://127.0.0.1 \"$LOG\"; do kill -0 $!; sleep 0.1; done\n"
	}
	var want string
	if match := exitStatus.FindStringSubmatch(line); match != nil {
		want = match[1]
	}
	return fmt.Sprintf("status=0; { %s; } || status=$?; [ $status = %s ] || { echo \"line $LINENO exits $status\"; exit 1; }\n", command, cmp.Or(want, "0"))
}
