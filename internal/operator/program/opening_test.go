package program

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/reconsim/reconsim/internal/operator/pod"
)

func TestOnlyTheSameTurnsAreRecalled(t *testing.T) {
	g, container := NewWithT(t), key{1}
	turn := func(text string) *exchanged { return &exchanged{turn: []byte(text)} }
	a, b, c, afterB, afterC := turn("a"), turn("b"), turn("c"), turn("d"), turn("d")
	g.Expect(remember(container, []*exchanged{a, b, afterB})).To(BeFalse())
	g.Expect(remember(container, []*exchanged{a, c, afterC})).To(BeFalse())
	g.Expect(remember(container, []*exchanged{a, b, afterB})).To(BeTrue())

	g.Expect(recall(container, nil, turn("a"))).To(BeIdenticalTo(a))
	g.Expect(recall(container, []*exchanged{a, c}, turn("d"))).To(BeIdenticalTo(afterC))
	g.Expect(recall(container, []*exchanged{a, b}, turn("d"))).To(BeIdenticalTo(afterB))
	g.Expect(recall(key{2}, nil, turn("a"))).To(BeNil())
	g.Expect(recall(container, []*exchanged{a}, turn("d"))).To(BeNil())
	g.Expect(recall(container, []*exchanged{a}, &exchanged{turn: b.turn, files: pod.Files{"mounted": nil}})).To(BeNil())

	for i := range keptOpenings {
		remember(key{2, byte(i)}, []*exchanged{a})
	}
	g.Expect(recall(container, nil, turn("a"))).To(BeNil())
}
