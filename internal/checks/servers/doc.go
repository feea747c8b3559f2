// Package servers tests remotes that take connections: fakes written in Go, and real servers.
// The tests with PostgreSQL and Redis have the build tag "servers".
package servers
