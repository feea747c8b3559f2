// Package servers lets a real server on loopback be a remote. The supervisor's Broker starts
// servers, lends each to one run at a time and resets it afterwards. A run talks to it through
// a Session, one exchange at a time, while its clock stands still.
package servers

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net"
	"net/http"

	"github.com/reconsim/reconsim/scenarios"
)

// Answer is what a server did about one thing that it was sent.
type Answer struct {
	Data []byte `json:",omitempty"`
	// Problem is the error that it reports in Data, and Closed says that it has hung up.
	Problem string `json:",omitempty"`
	Closed  bool   `json:",omitempty"`
	// Holds is what exists now, if that has Changed.
	Holds   []string `json:",omitempty"`
	Changed bool     `json:",omitempty"`
	// Varies is true if an earlier run sent the same up to here, and was told otherwise.
	Varies bool `json:",omitempty"`
}

// protocol is what must be known of one, above all when a server has said all that it will.
type protocol struct {
	// converse returns the function that sends bytes on a connection and reads their whole answer.
	converse func(net.Conn) func(sent []byte) (Answer, error)
	// name says in a word or two what bytes ask for, without any of their values.
	name func(sent []byte) string
	// administer, if not nil, connects as the server's administrator.
	administer func(context.Context, *scenarios.Server, string) (administrator, error)
	// command starts a server if the scenario names none. It is not run as root.
	command string
	// slowToStart is true if taking away what a run has made is quicker than a restart.
	slowToStart bool
}

// administrator lists and removes what a server holds.
type administrator interface {
	list(context.Context) ([]string, error)
	remove(ctx context.Context, names []string) error
	close()
}

var protocols = map[scenarios.Protocol]protocol{
	scenarios.Postgres: postgres,
	scenarios.Redis:    redis,
	scenarios.GRPC:     {converse: converseHTTP2, name: nameHTTP2},
	scenarios.HTTP:     {converse: converseHTTP},
}

// Name says in a word or two what bytes of a protocol ask for. It may be empty.
func Name(of scenarios.Protocol, sent []byte) string {
	if name := protocols[of].name; name != nil {
		return name(sent)
	}
	return ""
}

// converseHTTP takes one whole request, and returns its response without the real time in it.
func converseHTTP(conn net.Conn) func([]byte) (Answer, error) {
	return func(sent []byte) (Answer, error) {
		req, err := http.ReadRequest(bufio.NewReader(bytes.NewReader(sent)))
		if err != nil {
			return Answer{}, err
		}
		if _, err := conn.Write(sent); err != nil {
			return Answer{}, err
		}
		resp, err := http.ReadResponse(bufio.NewReader(conn), req)
		if err != nil {
			return Answer{}, err
		}
		defer func() { _ = resp.Body.Close() }()
		body, err := io.ReadAll(resp.Body)
		if err != nil {
			return Answer{}, err
		}
		resp.Header.Del("Date")
		resp.Body, resp.ContentLength, resp.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
		var whole bytes.Buffer
		err = resp.Write(&whole)
		return Answer{Data: whole.Bytes(), Closed: true}, err
	}
}
