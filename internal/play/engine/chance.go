package engine

import (
	"encoding/binary"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/google/uuid"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconsim/reconsim/internal/oracle/objects"
)

// chance has the numbers that a run draws, apart from the scheduler's.
type chance struct {
	mu       sync.Mutex
	seed     int64
	counters map[string]uint64
}

func (c *chance) use(seed int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.seed = seed
}

// draw returns the next number of a named sequence. Sequences do not affect each
// other, so that dropping one move of a run leaves most names and delays as they were.
func (c *chance) draw(sequence string) uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.counters[sequence]++
	return objects.Mix(objects.Mix(uint64(c.seed), objects.Hash(sequence)), c.counters[sequence])
}

func (c *chance) newUID() types.UID {
	var id uuid.UUID
	binary.BigEndian.PutUint64(id[:8], c.draw("uid"))
	binary.BigEndian.PutUint64(id[8:], c.draw("uid"))
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80 // Version 4, as the real server's are.
	return types.UID(id.String())
}

func (c *chance) nameSuffix(prefix string) string {
	const alphabet = "bcdfghjklmnpqrstvwxz2456789"
	var suffix [5]byte
	for i, n := 0, c.draw("name "+prefix); i < len(suffix); i, n = i+1, n/uint64(len(alphabet)) {
		suffix[i] = alphabet[n%uint64(len(alphabet))]
	}
	return string(suffix[:])
}

// workloadDelay is mostly a few seconds, and now and then half a minute.
func (c *chance) workloadDelay() time.Duration {
	share := rand.New(rand.NewPCG(c.draw("workload"), 0)).Float64()
	return 100*time.Millisecond + time.Duration(share*share*share*float64(30*time.Second))
}
