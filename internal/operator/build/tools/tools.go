// Package tools answers the commands that test suites run to find envtest's binaries and
// the CRDs of their dependencies. It is compiled into programs, so it imports only the
// standard library.
package tools

import (
	"cmp"
	"encoding/json"
	"flag"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"text/template"
)

const (
	// Assets is the folder in which a test binary finds the control plane.
	Assets = "/usr/local/kubebuilder/bin"
	// ModulesFile lists the modules that the binary is built from, in JSON.
	ModulesFile = "/usr/local/go/modules.json"

	setup = "setup-envtest"
)

// Module is what "go list" says of one.
type Module struct {
	Path         string
	Version, Dir string `json:",omitempty"`
	Main         bool   `json:",omitempty"`
}

func (m Module) String() string { return strings.TrimSpace(m.Path + " " + m.Version) }

// Run returns what a command prints, if it is one of those known here.
func Run(args, env []string) (printed string, known bool) {
	switch {
	case len(args) > 0 && isSetup(args[0]):
		return setupEnvtest(args[1:])
	case len(args) < 3 || path.Base(args[0]) != "go":
		return "", false
	}
	verb, rest := args[1], args[2:]
	tool := slices.IndexFunc(rest, func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	switch {
	case verb == "list":
		return listModules(rest)
	case verb == "env":
		return goEnv(rest, env)
	case tool < 0 || !isSetup(rest[tool]):
		return "", false
	case verb == "run", verb == "tool":
		return setupEnvtest(rest[tool+1:])
	case verb == "install" && tool == len(rest)-1:
		into := cmp.Or(lookUp(env, "GOBIN"), path.Join(lookUp(env, "GOPATH"), "bin"))
		return "", os.MkdirAll(into, 0o755) == nil && os.WriteFile(path.Join(into, setup), nil, 0o755) == nil
	default:
		return "", false
	}
}

// isSetup allows for a version after the name, as Makefiles and the go command put it.
func isSetup(command string) bool { return strings.HasPrefix(path.Base(command), setup) }

func lookUp(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

func setupEnvtest(args []string) (string, bool) {
	format := ""
	for i, arg := range args {
		name, value, joined := strings.Cut(arg, "=")
		if !joined && i+1 < len(args) {
			value = args[i+1]
		}
		if name == "-p" || name == "--print" {
			format = value
		}
	}
	switch {
	case !slices.Contains(args, "use"):
		return "", false
	case format == "path":
		return Assets, true
	case format == "env":
		return "export KUBEBUILDER_ASSETS='" + Assets + "'\n", true
	default:
		return "Path: " + Assets + "\n", true
	}
}

func goEnv(names, env []string) (printed string, known bool) {
	for _, name := range names {
		if name != "GOPATH" && name != "GOMODCACHE" && name != "GOBIN" {
			return "", false
		}
		printed += lookUp(env, name) + "\n"
	}
	return printed, true
}

func listModules(args []string) (string, bool) {
	text, _ := os.ReadFile(ModulesFile) // Then there are no modules.
	var modules []Module
	if json.Unmarshal(text, &modules) != nil {
		return "", false
	}
	return list(modules, args)
}

func list(modules []Module, args []string) (string, bool) {
	flags := flag.NewFlagSet("list", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	ofModules, asJSON, format := flags.Bool("m", false, ""), flags.Bool("json", false, ""), flags.String("f", "{{.}}", "")
	flags.String("mod", "", "")
	if flags.Parse(args) != nil || !*ofModules {
		return "", false
	}
	line, err := template.New("").Parse(*format + "\n")
	var printed strings.Builder
	encoder := json.NewEncoder(&printed)
	encoder.SetIndent("", "\t")
	found := 0
	for _, name := range append(flags.Args(), "")[:max(flags.NArg(), 1)] {
		for _, m := range modules {
			if err != nil || (m.Path != name && (name != "" || !m.Main)) {
				continue
			}
			if found++; *asJSON {
				err = encoder.Encode(m)
			} else {
				err = line.Execute(&printed, m)
			}
		}
	}
	return printed.String(), err == nil && found >= max(flags.NArg(), 1)
}
