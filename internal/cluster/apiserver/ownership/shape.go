package ownership

import (
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/store"
)

// timeSuffix ends the names of fields, such as lastTransitionTime, whose values no two runs share.
const timeSuffix = "Time"

// shape describes a write without the values that cannot matter to field ownership.
type shape struct {
	text []byte
	// times numbers the timestamps in lists, so that equal ones are seen to be equal.
	times []string
	err   error
}

// absent stands for a field that one side lacks, which is not the same as null.
type absent struct{}

func shapeOf(live *store.Record, obj resource.Object, entries []metav1.ManagedFieldsEntry) ([]byte, error) {
	s := shape{text: make([]byte, 0, 1024)}
	for _, entry := range entries {
		for _, text := range []string{entry.Manager, string(entry.Operation), entry.Subresource, entry.FieldsType} {
			s.name(text)
		}
		s.text = append(append(s.text, rawFields(entry)...), 0)
	}
	next, err := resource.ContentOf(obj)
	if err != nil {
		return nil, err
	}
	header := obj.GetObjectKind().(*metav1.TypeMeta)
	s.name(header.APIVersion)
	s.name(header.Kind)
	meta := *resource.Meta(obj)
	meta.ManagedFields = nil
	nextMeta, err := resource.MetaMap(&meta)
	if err != nil {
		return nil, err
	}
	var previous, previousMeta map[string]any
	if live != nil {
		previous = live.Unstructured.Object
		previousMeta = previous["metadata"].(map[string]any)
	}
	s.fields(previousMeta, nextMeta, "managedFields")
	s.fields(previous, next, "apiVersion", "kind", "metadata")
	return s.text, s.err
}

func (s *shape) name(text string) {
	s.text = append(append(strconv.AppendInt(s.text, int64(len(text)), 10), ':'), text...)
}

func (s *shape) fields(a, b map[string]any, skip ...string) {
	keys := make([]string, 0, 16)
	for key := range a {
		if !slices.Contains(skip, key) {
			keys = append(keys, key)
		}
	}
	for key := range b {
		if _, shared := a[key]; !shared {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	for _, key := range keys {
		s.name(key)
		s.pair(field(a, key), field(b, key))
	}
	s.text = append(s.text, '}')
}

func field(object map[string]any, key string) any {
	if value, ok := object[key]; ok {
		return value
	}
	return absent{}
}

// pair records the types on both sides, and whether the values are the same.
func (s *shape) pair(a, b any) {
	typeA, typeB := typeOf(a), typeOf(b)
	s.text = append(s.text, typeA, typeB)
	if typeA == '{' || typeB == '{' {
		mapA, _ := a.(map[string]any)
		mapB, _ := b.(map[string]any)
		if len(mapA) > 0 && resource.Shared(mapA, mapB) {
			s.text = append(s.text, '#') // It is stored, and so fits its schema.
			return
		}
		s.fields(mapA, mapB)
	}
	switch {
	case typeA == '[' && resource.EqualJSON(a, b):
		s.text = append(s.text, '=')
		for i, item := range a.([]any) {
			s.pair(item, b.([]any)[i])
		}
		s.text = append(s.text, ']')
	// Items are matched by their keys, and only the schema knows which fields those are.
	case typeA == '[' || typeB == '[':
		s.spell(a)
		s.spell(b)
	case typeA != '{' && typeB != '{' && resource.EqualJSON(a, b):
		s.text = append(s.text, '=')
	default:
		s.text = append(s.text, '!')
	}
}

func typeOf(value any) byte {
	switch value.(type) {
	case absent:
		return '-'
	case map[string]any:
		return '{'
	case []any:
		return '['
	case string:
		return 's'
	case bool:
		return 'b'
	case nil:
		return '0'
	}
	return 'n'
}

// spell records a value in full, apart from its timestamps.
func (s *shape) spell(value any) {
	s.text = append(s.text, typeOf(value))
	switch value := value.(type) {
	case absent:
	case map[string]any:
		keys := make([]string, 0, 16)
		for key := range value {
			keys = append(keys, key)
		}
		slices.Sort(keys)
		for _, key := range keys {
			s.name(key)
			if text, ok := value[key].(string); ok && strings.HasSuffix(key, timeSuffix) {
				s.time(text)
			} else {
				s.spell(value[key])
			}
		}
	case []any:
		for _, item := range value {
			s.spell(item)
		}
	default:
		text, err := resource.AppendJSON(s.text, value)
		if s.text = text; err != nil {
			s.err = err
		}
	}
	s.text = append(s.text, ';')
}

func (s *shape) time(text string) {
	number := slices.Index(s.times, text)
	if number < 0 {
		number, s.times = len(s.times), append(s.times, text)
	}
	s.text = append(strconv.AppendInt(append(s.text, 't'), int64(number), 10), ';')
}
