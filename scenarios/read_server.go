package scenarios

import (
	"encoding/base64"
	"net"
	"net/netip"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

var protocols = []Protocol{Postgres, Redis, HTTP, GRPC}

// server reads a remote that is a real server.
func (r *reader) server(remote *yaml.Node) (s *Server, hosts []*yaml.Node) {
	whole := r.record(remote, "a remote with a server", []string{"hosts", "server"})
	n := whole.need("server")
	if s, hosts = new(Server), items(whole.need("hosts")); n == nil {
		return s, hosts
	}
	c := r.structure(n, "a server", reflect.ValueOf(s).Elem())
	s.Protocol = oneOf(r, c.need("protocol"), "protocol", protocols)
	s.Dir, _ = filepath.Abs(r.file.dir().path) // If the folder has gone, the commands say so.
	builtIn := s.Protocol != HTTP && s.Protocol != GRPC
	if host, port, err := net.SplitHostPort(s.Address); err == nil && host == "localhost" {
		s.Address = "127.0.0.1:" + port
	}
	switch address, err := netip.ParseAddrPort(s.Address); {
	case s.Address != "" && (err != nil || !address.Addr().IsLoopback()):
		r.fail(c.get("address"), "a server's address must be a port on loopback, such as 127.0.0.1:5432, not %q", s.Address)
	case s.Address != "" && s.Command != "":
		r.fail(n, `a server has "address" or "command", not both`)
	case s.Address == "" && s.Command == "" && !builtIn:
		r.fail(n, `the server needs "address" or "command"`)
	case s.Address != "" && s.Reset == "" && (!builtIn || s.List != ""):
		r.fail(n, `the server needs "reset", a command that undoes a run`)
	}
	return s, hosts
}

func (r *reader) container(n *yaml.Node) (rule Container) {
	c := r.structure(n, "a container's rule", reflect.ValueOf(&rule).Elem())
	if form := c.either("exec", "logs"); form != "" {
		c.required(form)
	}
	if rule.Logs != "" && slices.ContainsFunc([]string{"stdout", "stderr", "exitCode"}, func(name string) bool { return c.get(name) != nil }) {
		r.fail(n, `"stdout", "stderr" and "exitCode" go with "exec"`)
	}
	return rule
}

func (r *reader) answers(n *yaml.Node) []byte {
	packed, err := base64.StdEncoding.DecodeString(r.text(n, "answers"))
	if err != nil {
		r.fail(n, "the recorded answers are damaged (%v); without them, the file plays against the real server", err)
	}
	return append([]byte(nil), packed...)
}

func answersNode(packed []byte) *yaml.Node {
	var lines strings.Builder
	for line := range slices.Chunk(packed, 90) {
		lines.WriteString(base64.StdEncoding.EncodeToString(line) + "\n")
	}
	return when(len(packed) > 0, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Style: yaml.LiteralStyle, Value: lines.String()})
}

func serverShape() shape {
	return closed(shapes{
		"protocol": enum(protocols...).doc("What the server speaks."),
		"address":  textShape.doc("A port on loopback at which a server already runs."),
		"command":  textShape.doc("A shell command that starts a server on $PORT, with its files in $DIR."),
		"reset":    textShape.doc("A shell command that undoes a run."),
		"list":     textShape.doc("A shell command that prints what exists, a name on each line."),
		"user":     textShape.doc("Whom the built-in reset and list log in as."),
		"password": textShape.doc("That user's password."),
	}, "protocol").doc("A real server, in place of collections.")
}

func containerShape() shape {
	return closed(shapes{
		"pod":       textShape.doc("name or namespace/name. * stands for any text."),
		"container": textShape.doc("The container's name."),
		"exec":      textShape.doc("The command, with spaces between its arguments. * stands for any text."),
		"stdout":    textShape.doc("What the command prints."),
		"stderr":    textShape.doc("What it prints to standard error."),
		"exitCode":  typed("integer").doc("Its exit status. Default: 0."),
		"logs":      textShape.doc("The container's logs."),
	})
}
