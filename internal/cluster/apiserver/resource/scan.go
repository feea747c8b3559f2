package resource

import (
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	jsoniter "github.com/json-iterator/go"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

// The upstream decoder reads a custom resource four times over. These functions
// read, in one pass, the JSON that clients ordinarily send. They decline all else
// (a repeated or unknown field, a fraction, a wrong type), so that warnings and
// errors still come from upstream.

// ScanCustom parses a custom resource, with no pruning or defaults, or declines.
func ScanCustom(body []byte) (*Custom, bool) {
	obj := &Custom{Content: map[string]any{}}
	ok := scan(body, func(s scanner) {
		s.object(func(key string) {
			switch key {
			case "apiVersion":
				obj.APIVersion = s.text()
			case "kind":
				obj.Kind = s.text()
			case "metadata":
				s.object(func(key string) { s.metadata(key, &obj.ObjectMeta) })
			default:
				obj.Content[key] = s.value()
			}
		})
	})
	return obj, ok
}

// ScanMap parses a JSON object, or declines.
func ScanMap(body []byte) (content map[string]any, ok bool) {
	ok = scan(body, func(s scanner) { content = s.fields() })
	return content, ok
}

func scan(body []byte, read func(scanner)) bool {
	if !utf8.Valid(body) {
		return false
	}
	s := scanner{jsoniter.ConfigDefault.BorrowIterator(body)}
	defer jsoniter.ConfigDefault.ReturnIterator(s.Iterator)
	if read(s); s.Error != nil {
		return false
	}
	s.WhatIsNext()
	return errors.Is(s.Error, io.EOF)
}

type scanner struct{ *jsoniter.Iterator }

var errDeclined = errors.New("not ordinary JSON")

func (s scanner) require(condition bool) bool {
	if !condition {
		s.Error = errDeclined
	}
	return s.Error == nil
}

func (s scanner) next(kind jsoniter.ValueType) bool { return s.require(s.WhatIsNext() == kind) }

// object calls read for each of the few fields of a struct.
func (s scanner) object(read func(key string)) {
	seen := make([]string, 0, 12)
	s.eachField(func(key string) {
		if s.require(!slices.Contains(seen, key)) {
			seen = append(seen, key)
			read(key)
		}
	})
}

func (s scanner) eachField(read func(key string)) {
	if s.next(jsoniter.ObjectValue) {
		s.ReadObjectCB(func(_ *jsoniter.Iterator, key string) bool {
			// The library takes null for an empty key.
			if s.require(key != "" && isPrintable(key)) {
				read(key)
			}
			return s.Error == nil
		})
	}
}

func (s scanner) list(read func()) {
	if s.next(jsoniter.ArrayValue) {
		s.ReadArrayCB(func(*jsoniter.Iterator) bool {
			read()
			return s.Error == nil
		})
	}
}

func (s scanner) fields() map[string]any {
	content := map[string]any{}
	s.eachField(func(key string) {
		size := len(content)
		content[key] = s.value()
		s.require(len(content) > size)
	})
	return content
}

func (s scanner) value() any {
	switch s.WhatIsNext() {
	case jsoniter.ObjectValue:
		return s.fields()
	case jsoniter.ArrayValue:
		items := []any{}
		s.list(func() { items = append(items, s.value()) })
		return items
	case jsoniter.NumberValue:
		return s.integer()
	case jsoniter.BoolValue:
		return s.ReadBool()
	case jsoniter.NilValue:
		s.ReadNil()
		return nil
	default:
		return s.text()
	}
}

func (s scanner) text() string {
	if !s.next(jsoniter.StringValue) {
		return ""
	}
	text := s.ReadString()
	s.require(isPrintable(text))
	return text
}

// isPrintable rules out what the library reads more loosely than encoding/json:
// control characters after an escape, and broken surrogate pairs.
func isPrintable(text string) bool {
	for _, r := range text {
		if r < ' ' || r == utf8.RuneError {
			return false
		}
	}
	return true
}

func (s scanner) integer() int64 {
	if !s.next(jsoniter.NumberValue) {
		return 0
	}
	digits := string(s.ReadNumber())
	number, err := strconv.ParseInt(digits, 10, 64)
	s.require(err == nil && strconv.FormatInt(number, 10) == digits)
	return number
}

func (s scanner) flag() *bool { return ptr.To(s.next(jsoniter.BoolValue) && s.ReadBool()) }

func (s scanner) time() *metav1.Time {
	parsed, err := time.Parse(time.RFC3339, s.text())
	s.require(err == nil && parsed.Nanosecond() == 0 && !parsed.IsZero())
	return &metav1.Time{Time: parsed.Local()}
}

func (s scanner) texts() map[string]string {
	values := map[string]string{}
	s.eachField(func(key string) {
		size := len(values)
		values[key] = s.text()
		s.require(len(values) > size)
	})
	return values
}

func (s scanner) metadata(key string, meta *metav1.ObjectMeta) {
	switch key {
	case "name":
		meta.Name = s.text()
	case "generateName":
		meta.GenerateName = s.text()
	case "namespace":
		meta.Namespace = s.text()
	case "uid":
		meta.UID = types.UID(s.text())
	case "resourceVersion":
		meta.ResourceVersion = s.text()
	case "generation":
		meta.Generation = s.integer()
	case "creationTimestamp":
		if !s.ReadNil() {
			meta.CreationTimestamp = *s.time()
		}
	case "deletionTimestamp":
		meta.DeletionTimestamp = s.time()
	case "deletionGracePeriodSeconds":
		meta.DeletionGracePeriodSeconds = ptr.To(s.integer())
	case "labels":
		meta.Labels = s.texts()
	case "annotations":
		meta.Annotations = s.annotations()
	case "finalizers":
		s.list(func() { meta.Finalizers = append(meta.Finalizers, s.text()) })
	case "ownerReferences":
		s.list(func() { meta.OwnerReferences = append(meta.OwnerReferences, s.owner()) })
	case "managedFields":
		s.list(func() { meta.ManagedFields = append(meta.ManagedFields, s.entry()) })
	default:
		s.require(false)
	}
}

// annotations may hold line breaks, as the one that kubectl leaves does, so encoding/json reads them.
func (s scanner) annotations() map[string]string {
	values := map[string]string{}
	s.eachField(func(key string) {
		size, value := len(values), ""
		s.require(s.next(jsoniter.StringValue) && json.Unmarshal(s.SkipAndReturnBytes(), &value) == nil)
		values[key] = value
		s.require(len(values) > size)
	})
	return values
}

func (s scanner) owner() (owner metav1.OwnerReference) {
	s.object(func(key string) {
		switch key {
		case "apiVersion":
			owner.APIVersion = s.text()
		case "kind":
			owner.Kind = s.text()
		case "name":
			owner.Name = s.text()
		case "uid":
			owner.UID = types.UID(s.text())
		case "controller":
			owner.Controller = s.flag()
		case "blockOwnerDeletion":
			owner.BlockOwnerDeletion = s.flag()
		default:
			s.require(false)
		}
	})
	return owner
}

func (s scanner) entry() (entry metav1.ManagedFieldsEntry) {
	s.object(func(key string) {
		switch key {
		case "manager":
			entry.Manager = s.text()
		case "operation":
			entry.Operation = metav1.ManagedFieldsOperationType(s.text())
		case "apiVersion":
			entry.APIVersion = s.text()
		case "time":
			entry.Time = s.time()
		case "fieldsType":
			entry.FieldsType = s.text()
		case "subresource":
			entry.Subresource = s.text()
		case "fieldsV1":
			entry.FieldsV1 = s.fieldSet()
		default:
			s.require(false)
		}
	})
	return entry
}

// fieldSet accepts only a set that is spelt as this server spells it.
func (s scanner) fieldSet() *metav1.FieldsV1 {
	if !s.next(jsoniter.ObjectValue) {
		return nil
	}
	set, err := parseFieldSet(s.SkipAndReturnBytes())
	if !s.require(err == nil && set.canonical) {
		return nil
	}
	return set.typed
}
