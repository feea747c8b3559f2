// Package objects compares Kubernetes objects the way the properties need: apart
// from what the API server stamps on them, and apart from the time.
package objects

import (
	"math"
	"reflect"
	"strconv"
	"time"
	"unsafe"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/reconsim/reconsim/internal/cluster/memo"
)

// Epoch is the virtual time at which every run starts. It lies after any
// timestamp that a dump of a real cluster can hold.
var Epoch = time.Date(2040, time.January, 1, 0, 0, 0, 0, time.UTC)

// Stamped reports whether the API server sets this field of metadata on a write.
func Stamped(field string) bool {
	switch field {
	case "resourceVersion", "managedFields", "generation", "uid", "creationTimestamp":
		return true
	default:
		return false
	}
}

// leaderRecord is the annotation with which older libraries make a ConfigMap or an Endpoints
// their lock. Like a Lease, it is not state.
const leaderRecord = resourcelock.LeaderElectionRecordAnnotationKey

// Fingerprint hashes an object, leaving out timestamps, what the server stamps on it, the
// order of its lists and its empty fields. It is the same in every process.
func Fingerprint(o *unstructured.Unstructured) uint64 {
	var sum uint64
	for key, value := range o.Object {
		meta, ok := value.(map[string]any)
		if key != "metadata" || !ok {
			sum += hashField(key, value)
			continue
		}
		for field, v := range meta {
			if !Stamped(field) {
				sum += 3 * hashField(field, v)
			}
		}
	}
	return sum
}

// schemaHashes has those of CRDs' schemas, which are large, by their address. Runs share them.
var schemaHashes = memo.New[unsafe.Pointer, uint64](128)

// SchemaHash returns a hash of a field's value, if that is the schema of a CRD.
func SchemaHash(key string, value any) (sum uint64, isSchema bool) {
	schema, isMap := value.(map[string]any)
	if !isMap || key != "openAPIV3Schema" {
		return 0, false
	}
	sum, _ = schemaHashes.Do(reflect.ValueOf(schema).UnsafePointer(), func() (uint64, error) { return hashValue(schema), nil })
	return sum, true
}

func hashField(key string, value any) uint64 {
	if sum, isSchema := SchemaHash(key, value); isSchema {
		return Mix(Hash(key), sum)
	}
	if sum := hashValue(value); sum != 0 && key != leaderRecord {
		return Mix(Hash(key), sum)
	}
	return 0
}

// hashValue is 0 for what is absent or empty.
func hashValue(value any) uint64 {
	switch v := value.(type) {
	case map[string]any:
		var sum uint64
		for key, item := range v {
			sum += hashField(key, item)
		}
		return sum
	case []any:
		var sum uint64
		for _, item := range v {
			sum += Mix(2, hashValue(item))
		}
		return sum
	case string:
		return Hash(Timeless(v))
	case int64:
		if isUnixTime(v) {
			return 3
		}
		return Mix(4, uint64(v))
	case float64:
		if isUnixTime(int64(v)) {
			return 3
		}
		return Mix(5, math.Float64bits(v))
	case bool:
		if v {
			return 6
		}
		return 7
	default:
		return 0
	}
}

// Hash is 64-bit FNV-1a, without the allocations of hash/fnv.
func Hash[T string | []byte](text T) uint64 {
	sum := uint64(14695981039346656037)
	for i := range len(text) {
		sum = (sum ^ uint64(text[i])) * 1099511628211
	}
	return sum
}

// Mix combines two hashes; their order matters.
func Mix(a, b uint64) uint64 {
	x := a*0x9e3779b97f4a7c15 + b + 1
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// isUnixTime reports whether n is a moment of a run in seconds, milliseconds,
// microseconds or nanoseconds.
func isUnixTime(n int64) bool {
	const year = 366 * 24 * 3600
	for start := Epoch.Unix(); n >= start; n /= 1000 {
		if n < start+year {
			return true
		}
	}
	return false
}

// Timeless replaces a text that is a Unix time, and every date and time of day
// within a text, by "<time>".
func Timeless(text string) string {
	if len(text) >= 10 && text[0] == '2' && isDigit(text[4]) {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil && isUnixTime(n) {
			return "<time>"
		}
	}
	// Most texts hold no time of day, and this scan is far cheaper than the pattern.
	for i := 2; i+5 < len(text); i++ {
		if text[i] == ':' && text[i+3] == ':' && isDigit(text[i-1]) && isDigit(text[i+1]) {
			return timePattern.ReplaceAllLiteralString(text, "<time>")
		}
	}
	return text
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
