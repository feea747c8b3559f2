package hunt

import (
	"bytes"
	"encoding/base64"
	"errors"

	"github.com/axiomhq/hyperloglog"

	"github.com/reconsim/reconsim/internal/oracle/objects"
)

const (
	// precision gives 4,096 registers of a byte, and a standard error of 1.6%.
	precision = 12
	// sketchHeader is the part of the encoding that gives a sketch's shape.
	sketchHeader = 8
)

// Sketch estimates the number of distinct states in fixed memory.
type Sketch struct{ registers *hyperloglog.Sketch }

func newSketch() *Sketch {
	// Unlike the sparse form, the dense one does not depend on the order of its input.
	registers, _ := hyperloglog.NewSketch(precision, false) // The precision is in range.
	return &Sketch{registers}
}

func (s *Sketch) insert(states []uint64) {
	for _, state := range states {
		// A state is a sum of hashes, and 0 for an empty cluster.
		s.registers.InsertHash(objects.Mix(state, 0))
	}
}

func (s *Sketch) join(other *Sketch) {
	_ = s.registers.Merge(other.registers) // Every sketch has the same precision.
}

func (s *Sketch) estimate() uint64 { return s.registers.Estimate() }

// MarshalText returns the registers in base 64.
func (s *Sketch) MarshalText() ([]byte, error) {
	data, err := s.registers.MarshalBinary()
	return base64.StdEncoding.AppendEncode(nil, data), err
}

// UnmarshalText reads what MarshalText wrote.
func (s *Sketch) UnmarshalText(text []byte) error {
	*s = *newSketch()
	empty, _ := s.registers.MarshalBinary() // A dense sketch always encodes.
	data, err := base64.StdEncoding.AppendDecode(nil, text)
	// The library trusts the lengths in its input.
	if err != nil || len(data) != len(empty) || !bytes.HasPrefix(data, empty[:sketchHeader]) {
		return errors.New("its sketch is damaged")
	}
	return s.registers.UnmarshalBinary(data)
}
