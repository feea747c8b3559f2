package ownership

import (
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/store"
)

// builtinKeys are the text fields by which built-in kinds usually match the items of a list.
var builtinKeys = []string{"name", "type", "protocol", "uid", "ip", "mountPath", "devicePath", "topologyKey", "whenUnsatisfiable"}

// mayBeKey reports whether a shape has the text of a field in a list. It leaves out what differs
// between objects and runs, and an answer that turns out to depend on that is not remembered.
func mayBeKey(custom bool, field string) bool {
	if custom {
		return field != "message" && !strings.HasSuffix(field, "Time")
	}
	return slices.Contains(builtinKeys, field)
}

// shape describes a write without the values that cannot matter to field ownership.
type shape struct {
	text   []byte
	custom bool
	// numbers has one for each text that is left out, so that equal ones are seen to be equal.
	numbers map[string]int
	err     error
}

// absent stands for a field that one side lacks, which is not the same as null.
type absent struct{}

func shapeOf(live *store.Record, obj resource.Object, entries []metav1.ManagedFieldsEntry) ([]byte, error) {
	_, custom := obj.(*resource.Custom)
	s := shape{text: make([]byte, 0, 4096), custom: custom}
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
	if meta.ManagedFields = nil; live == nil && len(meta.OwnerReferences) == 1 {
		meta.OwnerReferences = slices.Clone(meta.OwnerReferences)
		meta.OwnerReferences[0].Name = "" // Its key is the UID.
	}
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

// spell records a value in full, apart from the texts that are no keys.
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
			if text, ok := value[key].(string); ok && !mayBeKey(s.custom, key) {
				s.number(text)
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

func (s *shape) number(text string) {
	if s.numbers == nil {
		s.numbers = map[string]int{}
	}
	number, known := s.numbers[text]
	if !known {
		number = len(s.numbers)
		s.numbers[text] = number
	}
	s.text = append(strconv.AppendInt(append(s.text, 't'), int64(number), 10), ';')
}
