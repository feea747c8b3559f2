package apiserver_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// The rules that a real server was recorded on are tested in internal/checks/conformance.
// This suite covers what a recording cannot: the Go interface, races and client libraries.
func TestServer(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "API server")
}
