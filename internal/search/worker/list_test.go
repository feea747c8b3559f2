package worker

import (
	"os"
	"testing"

	. "github.com/onsi/gomega"
)

// TestUsers stands for a user's package, in which the test between two harnesses goes wrong.
func TestUsers(t *testing.T) {
	if os.Getenv(Variable) == "" {
		t.Skip("run by the test below")
	}
	announce := func(t *testing.T) { NewWithT(t).Expect(Announce(Announcement{ID: t.Name()})).To(Succeed()) }
	t.Run("first", announce)
	t.Run("between", func(t *testing.T) {
		switch os.Getenv("MISHAP") {
		case "panic":
			panic("no control plane")
		case "exit":
			os.Exit(0)
		case "failure":
			t.Fatal("no control plane")
		}
	})
	t.Run("last", announce)
}

func TestListingGoesOnAfterATestGoesWrong(t *testing.T) {
	self, err := os.Executable()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	for mishap, reported := range map[string]string{
		"panic":   "TestUsers/between ended the process with panic: no control plane",
		"exit":    "TestUsers/between ended the process with panic: unexpected call to os.Exit(0)",
		"failure": "TestUsers failed",
	} {
		t.Run(mishap, func(t *testing.T) {
			g := NewWithT(t)
			listed, err := Command{Path: self, Env: map[string]string{"MISHAP": mishap}}.List("^TestUsers$")
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(listed.Harnesses).To(HaveExactElements(Announcement{ID: "TestUsers/first"}, Announcement{ID: "TestUsers/last"}))
			g.Expect(listed.Failures).To(ConsistOf(HavePrefix(reported)))
		})
	}
}
