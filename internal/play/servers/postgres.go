package servers

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"net"
	"net/url"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/reconsim/reconsim/scenarios"
)

var postgres = protocol{
	converse: conversePostgres, name: namePostgres, administer: administerPostgres, slowToStart: true,
	command: `initdb -D "$DIR/data" -U "${SERVER_USER:-postgres}" -A trust -E UTF8 --no-locale --no-sync &&
		exec postgres -D "$DIR/data" -h 127.0.0.1 -p "$PORT" -k '' -F -c autovacuum=off`,
}

// The codes with which a client asks for an encrypted connection, in place of a version.
const askTLS, askGSS = 80877103, 80877104

func conversePostgres(conn net.Conn) func([]byte) (Answer, error) {
	var unsent []byte
	started, answers := false, bufio.NewReader(conn)
	return func(sent []byte) (a Answer, err error) {
		unsent = append(unsent, sent...)
		for err == nil {
			kind, head := byte(0), 0 // The first message has no kind.
			if started && len(unsent) > 0 {
				kind, head = unsent[0], 1
			}
			if len(unsent) < head+4 || len(unsent) < head+int(binary.BigEndian.Uint32(unsent[head:])) {
				break
			}
			message := unsent[:head+max(4, int(binary.BigEndian.Uint32(unsent[head:])))]
			unsent = unsent[len(message):]
			if !started && len(message) == 8 {
				if code := binary.BigEndian.Uint32(message[4:]); code == askTLS || code == askGSS {
					a.Data = append(a.Data, 'N') // Nobody could tell where an encrypted answer ends.
					continue
				}
			}
			started = true
			if _, err = conn.Write(message); err == nil && strings.IndexByte("\x00pQSF", kind) >= 0 {
				err = readPostgres(answers, &a)
			} else if kind == 'c' || kind == 'f' { // The end of a COPY.
				err = cmp.Or(err, readPostgres(answers, &a))
			}
		}
		return a, err
	}
}

// readPostgres reads until the server waits for the client.
func readPostgres(answers *bufio.Reader, a *Answer) error {
	for {
		head := make([]byte, 5)
		if _, err := io.ReadFull(answers, head); err != nil {
			return err
		}
		body := make([]byte, max(4, binary.BigEndian.Uint32(head[1:]))-4)
		if _, err := io.ReadFull(answers, body); err != nil {
			return err
		}
		var refusal pgproto3.ErrorResponse
		if head[0] == 'E' && refusal.Decode(body) == nil {
			a.Problem = cmp.Or(a.Problem, refusal.Message)
		} else if head[0] == 'K' {
			clear(body) // The process and its key differ each time, and serve only to cancel a query.
		}
		a.Data = append(append(a.Data, head...), body...)
		asks := head[0] == 'R' && len(body) >= 4 && body[3] != pgproto3.AuthTypeOk && body[3] != pgproto3.AuthTypeSASLFinal
		if head[0] == 'Z' || head[0] == 'G' || asks {
			return nil
		}
	}
}

var sqlVerb = regexp.MustCompile(`^\s*(?i:(?:CREATE|DROP|ALTER)\s+)?[A-Za-z]+`)

func namePostgres(sent []byte) string {
	if len(sent) < 5 {
		return ""
	}
	query := sent[5:]
	switch sent[0] {
	case 0:
		return "a login"
	case 'X':
		return "a goodbye"
	case 'P':
		_, query, _ = bytes.Cut(query, []byte{0}) // The statement's name comes first.
	case 'Q':
	default:
		return ""
	}
	return strings.ToUpper(strings.Join(strings.Fields(string(sqlVerb.Find(query))), " "))
}

type postgresAdministrator struct{ *pgconn.PgConn }

func administerPostgres(ctx context.Context, server *scenarios.Server, address string) (administrator, error) {
	target := url.URL{Scheme: "postgres", User: url.UserPassword(cmp.Or(server.User, "postgres"), server.Password), Host: address, Path: "postgres", RawQuery: "sslmode=disable"}
	conn, err := pgconn.Connect(ctx, target.String())
	return postgresAdministrator{conn}, err
}

func (p postgresAdministrator) list(ctx context.Context) (names []string, err error) {
	results, err := p.Exec(ctx, `SELECT 'database/' || datname FROM pg_database UNION ALL SELECT 'role/' || rolname FROM pg_roles`).ReadAll()
	for _, result := range results {
		for _, row := range result.Rows {
			names = append(names, string(row[0]))
		}
	}
	return names, err
}

// remove takes the names in their order, which has databases before the roles that own them.
func (p postgresAdministrator) remove(ctx context.Context, names []string) error {
	for _, whole := range names {
		kind, name, _ := strings.Cut(whole, "/")
		name = `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
		statement := "DROP OWNED BY " + name + " CASCADE; DROP ROLE " + name
		if kind == "database" {
			statement = "DROP DATABASE " + name + " WITH (FORCE)"
		}
		if err := p.Exec(ctx, statement).Close(); err != nil {
			return err
		}
	}
	return nil
}

func (p postgresAdministrator) close() { _ = p.Close(context.Background()) } // The server may have gone.
