package progress

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

func TestLinesAreRedrawnOnlyOnATerminal(t *testing.T) {
	follow := func(width func() int, lasting time.Duration) string {
		var text strings.Builder
		synctest.Test(t, func(*testing.T) {
			p := New(&text)
			p.width = width
			stop := p.Follow(func(elapsed time.Duration) string { return elapsed.String() + " of a long wait" })
			p.Say("news")
			time.Sleep(lasting)
			stop()
		})
		return text.String()
	}
	g := NewWithT(t)
	g.Expect(follow(nil, 12*time.Second)).To(Equal("news\n10s of a long wait\n12s of a long wait\n"))
	g.Expect(follow(func() int { return 12 }, 300*time.Millisecond)).To(Equal(
		eraseLine + "news\n" + eraseLine + "250ms of..." + eraseLine + "300ms of a long wait\n"))
}
