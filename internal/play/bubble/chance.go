package bubble

import (
	cryptorand "crypto/rand"
	"encoding/binary"
	legacyrand "math/rand"
	"math/rand/v2"
	"os"
	"sync"
	"testing"
	"testing/cryptotest"

	"github.com/google/uuid"
	utilrand "k8s.io/apimachinery/pkg/util/rand"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

var prepare = sync.OnceFunc(func() {
	// The runtime rereads GODEBUG when it is set. Without this, rand.Seed does nothing.
	_ = os.Setenv("GODEBUG", os.Getenv("GODEBUG")+",randseednop=0") // Fails only for a malformed key.
	// The second handler sleeps until a millisecond after the last error by the wall
	// clock, which in a bubble can be decades.
	utilruntime.ErrorHandlers = utilruntime.ErrorHandlers[:min(1, len(utilruntime.ErrorHandlers))]
})

// tame readies the process for a run, and returns a function that gives it real
// chance back.
func tame() (restore func()) {
	prepare()
	reader := cryptorand.Reader
	return func() {
		cryptorand.Reader = reader
		uuid.SetRand(nil)
	}
}

// Seed seeds every shared source of chance that can be seeded. No other
// goroutine of the bubble may be running.
func (b *Bubble) Seed(seed uint64) {
	legacyrand.Seed(int64(seed)) //nolint:staticcheck // Only the global source reaches client-go's jitter.
	utilrand.Seed(int64(seed))
	uuid.SetRand(newStream(seed, 1))
	if testing.Testing() {
		// This also reaches key generation, which ignores crypto/rand.Reader.
		cryptotest.SetGlobalRandom(b.t, seed)
	} else {
		cryptorand.Reader = newStream(seed, 2)
	}
}

// stream is seeded random bytes that goroutines can share.
type stream struct {
	mu     sync.Mutex
	source *rand.ChaCha8
}

func newStream(seed uint64, purpose byte) *stream {
	key := [32]byte{31: purpose}
	binary.LittleEndian.PutUint64(key[:], seed)
	return &stream{source: rand.NewChaCha8(key)}
}

func (s *stream) Read(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.source.Read(p)
}
