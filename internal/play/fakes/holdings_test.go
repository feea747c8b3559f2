package fakes

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/reconsim/reconsim/fakeremote"
	"github.com/reconsim/reconsim/sim/trace"
)

type own struct {
	http.Handler
	sizes map[string]int
}

func (o own) Inventory() []string     { return slices.Collect(maps.Keys(o.sizes)) }
func (o own) Content(name string) any { return map[string]int{"size": o.sizes[name]} }

func TestAHandlersOwnContentsAreFollowed(t *testing.T) {
	g, backend, h := NewWithT(t), own{sizes: map[string]int{"a": 1, "b": 1}}, Holdings{}
	var first, second trace.Step
	h.Take(backend, "us", &first)
	g.Expect(first.Made).To(Equal([]string{"us: a", "us: b"}))
	backend.sizes["c"], backend.sizes["b"] = 1, 2
	delete(backend.sizes, "a")
	h.Take(backend, "eu", &second)
	g.Expect(second).To(Equal(trace.Step{Made: []string{"eu: c"}, Removed: []string{"us: a"}, Written: []trace.Content{
		{Name: "us: b", Fields: []byte(`{"size":2}`)}, {Name: "eu: c", Fields: []byte(`{"size":1}`)},
	}}))
}

// BenchmarkOneWrite should cost the same however much a backend holds.
func BenchmarkOneWrite(b *testing.B) {
	for _, held := range []int{100, 1000, 10000} {
		b.Run(fmt.Sprint(held), func(b *testing.B) {
			backend, _ := fakeremote.New(fakeremote.API{Collections: []fakeremote.Collection{{Name: "a", Path: "/a", IDs: "client"}}})
			var h Holdings
			put := func(i int) {
				backend.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPut, fmt.Sprint("/a/", i%held), strings.NewReader(fmt.Sprintf(`{"n":%d}`, i))))
				h.Take(backend, "host", &trace.Step{})
			}
			for i := range held {
				put(i)
			}
			for i := held; b.Loop(); i++ {
				put(i)
			}
		})
	}
}
