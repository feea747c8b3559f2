//go:build servers

package servers

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/reconsim/reconsim/sim"
)

func execute(statement string) func(context.Context, string) error {
	return func(ctx context.Context, name string) error {
		config, err := pgconn.ParseConfig("postgres://postgres@db?sslmode=disable") // With a database too, the login would be in map order.
		if err != nil {
			return err
		}
		config.DialFunc = sim.Dial
		config.LookupFunc = func(_ context.Context, host string) ([]string, error) { return []string{host}, nil }
		conn, err := pgconn.ConnectConfig(ctx, config)
		if err != nil {
			return err
		}
		defer func() { _ = conn.Close(ctx) }()
		const exists = "42710"
		err = conn.Exec(ctx, statement+name).Close()
		if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == exists {
			return nil
		}
		return err
	}
}

func TestPostgreSQL(t *testing.T) {
	findsTheLeak(t, keeper{add: execute("CREATE ROLE "), remove: execute("DROP ROLE IF EXISTS ")},
		"remotes: [{hosts: ['db:5432'], server: {protocol: postgres}}]", `^db:5432: role/[ab] is left`)
}

func command(words ...string) func(context.Context, string) error {
	return func(ctx context.Context, name string) error {
		conn, err := sim.Dial(ctx, "tcp", "cache:6379")
		if err != nil {
			return err
		}
		defer func() { _ = conn.Close() }()
		text := fmt.Sprintf("*%d\r\n", len(words))
		for _, word := range words {
			word = strings.ReplaceAll(word, "NAME", name)
			text += fmt.Sprintf("$%d\r\n%s\r\n", len(word), word)
		}
		if _, err = fmt.Fprint(conn, text); err == nil {
			_, err = bufio.NewReader(conn).ReadString('\n')
		}
		return err
	}
}

func TestRedis(t *testing.T) {
	const remotes = "remotes: [{hosts: ['cache:6379'], server: {protocol: redis}}]"
	findsTheLeak(t, keeper{add: command("SET", "NAME", "1"), remove: command("DEL", "NAME")}, remotes, `^cache:6379: db0/[ab] is left`)
	findsTheLeak(t, keeper{add: command("ACL", "SETUSER", "NAME"), remove: command("ACL", "DELUSER", "NAME")}, remotes, `^cache:6379: user/[ab] is left`)
}
