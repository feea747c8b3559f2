package servers

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
)

// Tape has the servers' answers in all the runs that it takes to judge one job: a track for
// each session, in the order in which they begin. Its methods also take a nil tape.
type Tape struct {
	tracks [][]exchange
	// Missed is true once a run has sent something that the tape has no answer to.
	Missed bool
	// replay is true for a tape that was read, and begun counts the sessions so far.
	replay bool
	begun  int
}

type exchange struct {
	Sent uint64
	Answer
}

// maxTape is the most that a tape may unpack to.
const maxTape = 64 << 20

// ReadTape returns a tape that plays what Bytes has returned.
func ReadTape(packed []byte) (*Tape, error) {
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	t := &Tape{replay: true}
	return t, json.NewDecoder(io.LimitReader(unpacked, maxTape)).Decode(&t.tracks)
}

// Bytes packs a tape.
func (t *Tape) Bytes() []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_ = errors.Join(json.NewEncoder(w).Encode(t.tracks), w.Close()) // Neither a buffer nor these types fail.
	return packed.Bytes()
}

// Text returns all that the servers have said.
func (t *Tape) Text() string {
	var text []byte
	for _, track := range t.tracks {
		for _, e := range track {
			text = append(text, e.Data...)
			for _, name := range e.Holds {
				text = append(text, name...)
			}
		}
	}
	return string(text)
}

func (t *Tape) playing() bool { return t != nil && t.replay }

func (t *Tape) begin() (track int) {
	if t == nil {
		return 0
	}
	if t.begun++; t.begun > len(t.tracks) {
		t.tracks = append(t.tracks, nil)
	}
	return t.begun - 1
}

func (t *Tape) record(track int, sent uint64, a Answer) {
	if t != nil {
		t.tracks[track] = append(t.tracks[track], exchange{sent, a})
	}
}

func (t *Tape) play(track int, sent uint64) (Answer, error) {
	left := t.tracks[track]
	if len(left) == 0 || left[0].Sent != sent {
		t.Missed = true
		return Answer{}, errors.New("no answer to this was recorded")
	}
	t.tracks[track] = left[1:]
	return left[0].Answer, nil
}
