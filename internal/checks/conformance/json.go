package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"strings"
)

// An object is decoded JSON. Replies are kept untyped so that no field is lost.
type object = map[string]any

// encode returns canonical JSON: keys are sorted.
func encode(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err) // every value here came from JSON
	}
	return strings.TrimSuffix(out.String(), "\n")
}

// decode returns the value of data, or data itself as text if it is not JSON.
func decode(data []byte) any {
	if !json.Valid(data) {
		return strings.TrimSpace(string(data))
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var value any
	_ = decoder.Decode(&value) // it is valid
	return value
}

// dig follows a dotted path. A list takes an index or a key=value selector.
func dig(value any, path string) any {
	for part := range strings.SplitSeq(path, ".") {
		switch v := value.(type) {
		case object:
			value = v[part]
		case []any:
			value = pick(v, part)
		default:
			return nil
		}
	}
	return value
}

func pick(items []any, selector string) any {
	if key, want, ok := strings.Cut(selector, "="); ok {
		for _, item := range items {
			if digText(item, key) == want {
				return item
			}
		}
	} else if i, err := strconv.Atoi(selector); err == nil && i >= 0 && i < len(items) {
		return items[i]
	}
	return nil
}

func digText(value any, path string) string {
	if found := dig(value, path); found != nil {
		return fmt.Sprint(found)
	}
	return ""
}

func digList(value any, path string) []any { return asList(dig(value, path)) }

func asList(value any) []any {
	items, _ := value.([]any)
	return items
}

// merged applies a JSON merge patch, leaving base as it is.
func merged(base, patch any) any {
	changes, ok := patch.(object)
	if !ok {
		return patch
	}
	out := object{}
	if fields, ok := base.(object); ok {
		maps.Copy(out, fields)
	}
	for key, value := range changes {
		if value == nil {
			delete(out, key)
		} else {
			out[key] = merged(out[key], value)
		}
	}
	return out
}

// present drops the null fields of o.
func present(o object) object {
	maps.DeleteFunc(o, func(_ string, value any) bool { return value == nil })
	return o
}
