package pod

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mattn/go-shellwords"
	corev1 "k8s.io/api/core/v1"
)

// defaultCommand stands for the entry point of an image, which the manifests do not show.
const defaultCommand = "/manager"

// commandLine returns what the container runs, less a shell or an init process around it.
func commandLine(c corev1.Container, env map[string]string) []string {
	words := slices.Concat(c.Command, c.Args)
	for i, word := range words {
		words[i] = expand(word, env)
	}
	if len(c.Command) == 0 {
		return slices.Insert(words, 0, defaultCommand)
	}
	switch path.Base(words[0]) {
	case "tini", "dumb-init":
		words = words[max(slices.Index(words, "--"), 0)+1:]
	case "sh", "bash", "ash":
		script := strings.TrimSpace(strings.ReplaceAll(words[len(words)-1], "\\\n", " "))
		last := strings.TrimPrefix(strings.TrimSpace(script[strings.LastIndex(script, "\n")+1:]), "exec ")
		shell := shellwords.Parser{ParseEnv: true, Getenv: func(name string) string { return env[name] }}
		words, _ = shell.Parse(last) // A line that it cannot read gives none.
	}
	if len(words) == 0 {
		return []string{defaultCommand}
	}
	return words
}

var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// expand replaces $(NAME) as a kubelet does: an unknown name stays, and $$ is one $.
func expand(text string, env map[string]string) string {
	return reference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		if value, known := env[match[2:len(match)-1]]; known {
			return value
		}
		return match
	})
}
