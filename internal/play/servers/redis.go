package servers

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"strconv"
	"strings"

	"github.com/reconsim/reconsim/scenarios"
)

var redis = protocol{
	converse: converseRedis, name: nameRedis, administer: administerRedis,
	command: `exec "$(command -v redis-server || echo valkey-server)" --bind 127.0.0.1 --port "$PORT" --dir "$DIR" --save ''`,
}

// value is one of RESP, in version 2 or 3. Clients' libraries decode these, but do not give their bytes.
type value struct {
	kind byte
	raw  []byte
	// texts has the strings in it, at any depth.
	texts []string
}

func (v *value) read(r *bufio.Reader) error {
	line, err := r.ReadString('\n')
	if v.raw = append(v.raw, line...); err != nil {
		return err
	}
	kind, rest := line[0], strings.TrimRight(line[1:], "\r\n")
	count, _ := strconv.Atoi(rest) // Other kinds have no count.
	v.kind = cmp.Or(v.kind, kind)
	switch kind {
	case '$', '=', '!':
		if count >= 0 {
			var text bytes.Buffer
			_, err = io.CopyN(&text, r, int64(count)+2)
			v.raw, v.texts = append(v.raw, text.Bytes()...), append(v.texts, strings.TrimSuffix(text.String(), "\r\n"))
		}
		return err
	case '%':
		count *= 2
	case '|': // Attributes come before the value that they belong to.
		count = 2*count + 1
	case '*', '~', '>':
	case '+', '-', ':', '_', '#', ',', '(':
		v.texts = append(v.texts, rest)
		return nil
	default: // A command as a person types it.
		v.texts = append(v.texts, strings.Fields(line)...)
		return nil
	}
	for ; count > 0 && err == nil; count-- {
		err = v.read(r)
	}
	return err
}

func (v *value) failed() bool { return (v.kind == '-' || v.kind == '!') && len(v.texts) > 0 }

func converseRedis(conn net.Conn) func([]byte) (Answer, error) {
	var unsent []byte
	answers := bufio.NewReader(conn)
	return func(sent []byte) (a Answer, err error) {
		unsent = append(unsent, sent...)
		for commands := bufio.NewReader(bytes.NewReader(unsent)); err == nil; {
			var command value
			if command.read(commands) != nil {
				break
			}
			unsent = unsent[len(command.raw):]
			_, err = conn.Write(command.raw)
			// What the server pushes is no answer, except to a change of subscriptions.
			for answered := len(command.texts) == 0; !answered && err == nil; {
				var answer value
				err = answer.read(answers)
				if a.Data = append(a.Data, answer.raw...); answer.failed() {
					a.Problem = cmp.Or(a.Problem, answer.texts[0])
				}
				answered = answer.kind != '>' || strings.HasSuffix(strings.ToUpper(command.texts[0]), "SUBSCRIBE")
			}
		}
		return a, err
	}
}

var redisVerb = regexp.MustCompile(`^(?:(?:ACL|CLIENT|CLUSTER|CONFIG) )?[A-Z]+`)

func nameRedis(sent []byte) string {
	var command value
	_ = command.read(bufio.NewReader(bytes.NewReader(sent))) // Its start is enough.
	if command.kind != '*' {
		return ""
	}
	return redisVerb.FindString(strings.ToUpper(strings.Join(command.texts[:min(2, len(command.texts))], " ")))
}

type redisAdministrator struct {
	conn    net.Conn
	answers *bufio.Reader
}

func administerRedis(ctx context.Context, server *scenarios.Server, address string) (administrator, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	r, login := redisAdministrator{conn, bufio.NewReader(conn)}, []string{"PING"}
	if server.Password != "" {
		login = []string{"AUTH", cmp.Or(server.User, "default"), server.Password}
	}
	if _, err := r.do(ctx, login...); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func (r redisAdministrator) do(ctx context.Context, words ...string) ([]string, error) {
	command := fmt.Appendf(nil, "*%d\r\n", len(words))
	for _, word := range words {
		command = fmt.Appendf(command, "$%d\r\n%s\r\n", len(word), word)
	}
	deadline, _ := ctx.Deadline()
	err := r.conn.SetDeadline(deadline)
	if err == nil {
		_, err = r.conn.Write(command)
	}
	var answer value
	if err == nil {
		err = answer.read(r.answers)
	}
	if err == nil && answer.failed() {
		err = fmt.Errorf("%s: %s", words[0], answer.texts[0])
	}
	return answer.texts, err
}

var usedDatabase = regexp.MustCompile(`(?m)^db(\d+):`)

func (r redisAdministrator) list(ctx context.Context) (names []string, err error) {
	add := func(prefix string, command ...string) {
		found, failed := r.do(ctx, command...)
		for _, name := range found {
			names = append(names, prefix+name)
		}
		err = errors.Join(err, failed)
	}
	add("user/", "ACL", "USERS")
	info, failed := r.do(ctx, "INFO", "keyspace")
	for _, match := range usedDatabase.FindAllStringSubmatch(strings.Join(info, ""), -1) {
		_, unselected := r.do(ctx, "SELECT", match[1])
		failed = errors.Join(failed, unselected)
		add("db"+match[1]+"/", "KEYS", "*")
	}
	return names, errors.Join(err, failed)
}

func (r redisAdministrator) remove(ctx context.Context, names []string) error {
	for _, whole := range names {
		place, name, _ := strings.Cut(whole, "/")
		commands := [][]string{{"SELECT", strings.TrimPrefix(place, "db")}, {"DEL", name}}
		if place == "user" {
			commands = [][]string{{"ACL", "DELUSER", name}}
		}
		for _, command := range commands {
			if _, err := r.do(ctx, command...); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r redisAdministrator) close() { _ = r.conn.Close() } // The server may have gone.
