package programs

import (
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"
)

func TestTheCommandWaitsForEveryProcessThatItStarts(t *testing.T) {
	r := newRepository(t, "shop")
	r.reconsim(0, "check", r.dir, "--runs=1") // Go may start a daemon of its own with the first build.

	// An orphan now becomes a child of this process.
	r.Expect(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)).To(Succeed())
	defer func() { r.Expect(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)).To(Succeed()) }()
	r.reconsim(0, "check", r.dir, "--runs=4")
	_, err := unix.Wait4(-1, nil, unix.WNOHANG, nil)
	r.Expect(err).To(MatchError(unix.ECHILD))
}
