package wire

import (
	"bytes"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	_ "github.com/reconsim/reconsim/internal/checks/seeded"
)

// A field that is added to a message and not to its code fails this.
func TestEveryFieldCrosses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		turn, report := rapid.Make[Turn]().Draw(t, "turn"), rapid.Make[Report]().Draw(t, "report")
		r := Receiver{From: bytes.NewReader(Append(Append(nil, &turn), &report))}
		for _, pair := range [][2]Message{{&turn, &Turn{}}, {&report, &Report{}}} {
			length, err := r.Word()
			if err == nil {
				err = r.Message(length, pair[1])
			}
			if diff := cmp.Diff(pair[0], pair[1], cmpopts.EquateEmpty()); err != nil || diff != "" {
				t.Fatal(err, diff)
			}
		}
	})
}

func TestAMessageThatIsCutShortIsRefused(t *testing.T) {
	whole := Append(nil, &Report{Events: []Event{{Text: "text", Request: &Request{Body: []byte("body")}}}})[4:]
	for length := range len(whole) {
		if r := (Receiver{From: bytes.NewReader(whole)}); r.Message(uint32(length), &Report{}) == nil {
			t.Errorf("%d of %d bytes were taken for a message", length, len(whole))
		}
	}
}
