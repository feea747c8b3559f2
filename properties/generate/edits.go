package generate

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The words of a field's name are all that says what the field means.
var (
	// pointers name or select something else, or pick one of several shapes. A
	// changed one would point at nothing.
	pointers = strings.Fields(`ref refs reference references name names id ids uid uuid guid arn key keys secret secrets
		token password credential credentials auth account tenant project namespace namespaces selector selectors
		url urls uri host hosts endpoint endpoints address port ports path paths image version region zone
		type kind group class provider backend source target mode tls ssl json yaml script query expression`)
	// switches change whether the operator works or cleans up at all.
	switches = strings.Fields(`pause paused suspend suspended stop stopped hold dry manage managed management unmanaged
		delete deletion retain retention keep preserve orphan prune purge protect protected protection
		reclaim cleanup cascade finalizer finalizers ttl deadline adopt adoption`)
	// prose is free text, which any value suits.
	prose = strings.Fields(`description message text title comment comments note notes summary greeting foo`)
	// counts are safe to set where the sample does not.
	counts = strings.Fields(`replicas size count`)
	// bags are maps that take any key.
	bags = strings.Fields(`data tags labels annotations`)

	word     = regexp.MustCompile(`[A-Z]{2,}s?\b|[A-Z]?[a-z0-9]+|[A-Z]+`)
	sentence = regexp.MustCompile(`^[A-Z]?[a-z]+( [a-z]+){2,}[.!]?$`)
	digits   = regexp.MustCompile(`^[1-9][0-9]{0,2}$`)
)

func words(field string) []string {
	all := word.FindAllString(field, -1)
	for i := range all {
		all[i] = strings.ToLower(all[i])
	}
	return all
}

func mentions(field string, vocabulary []string) bool {
	return slices.ContainsFunc(words(field), func(w string) bool { return slices.Contains(vocabulary, w) })
}

// editsOf returns, for each field of an object's spec that is safe to change,
// the merge patches that change it and the one that changes it back.
func editsOf(object map[string]any, schema node) [][]map[string]any {
	var all [][]map[string]any
	var descend func(name string, value any, schema node, wrap func(any) map[string]any)
	descend = func(name string, value any, schema node, wrap func(any) map[string]any) {
		fields, isObject := value.(map[string]any)
		if isObject && schema.child("properties") != nil {
			for _, field := range editable(schema) {
				descend(field, fields[field], schema.child("properties").child(field), func(v any) map[string]any {
					return wrap(map[string]any{field: v})
				})
			}
			return
		}
		var patches []map[string]any
		for _, other := range alternatives(name, value, schema) {
			patches = append(patches, wrap(other))
		}
		if len(patches) > 0 {
			all = append(all, append(patches, wrap(value)))
		}
	}
	descend("spec", object["spec"], schema.child("properties").child("spec"), func(v any) map[string]any {
		return map[string]any{"spec": v}
	})
	return all
}

// editable returns the properties whose names do not warn against a change.
func editable(schema node) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(schema.child("properties"))), func(field string) bool {
		return mentions(field, pointers) || mentions(field, switches) || strings.HasSuffix(field, "ID")
	})
}

// alternatives returns other values that a field may have. value is nil if the
// sample leaves the field out.
func alternatives(name string, value any, schema node) []any {
	if value == nil {
		value = schema["default"]
	}
	if enum, ok := schema["enum"].([]any); ok {
		if value == nil {
			return nil // The choice may need fields that the sample lacks.
		}
		return slices.DeleteFunc(slices.Clone(enum), func(other any) bool {
			text := fmt.Sprint(other)
			return other == nil || text == fmt.Sprint(value) || mentions(text, switches)
		})
	}
	switch value := value.(type) {
	case bool:
		return []any{!value}
	case int64, float64:
		return otherNumbers(numberOr(value, 0), schema)
	case string:
		return otherStrings(name, value, schema)
	case []any:
		return otherLists(name, value, schema)
	case map[string]any:
		return otherObjects(name, value, schema)
	}
	switch {
	case schema.text("type") == "string" && mentions(name, prose):
		return otherStrings(name, "", schema)
	case schema.text("type") == "integer" && mentions(name, counts):
		return otherNumbers(max(1, schema.number("minimum", 1)), schema)
	default:
		return nil
	}
}

// otherNumbers stays near the sample's value, and on its side of zero, which
// often has a meaning of its own.
func otherNumbers(x float64, schema node) []any {
	step := schema.number("multipleOf", 1)
	var others []any
	for _, other := range []float64{x + step, x - step, x + 2*step} {
		if (other > 0) == (x >= 0) && other != 0 && schema.allowsNumber(other) {
			others = append(others, other)
		}
	}
	return others
}

func otherStrings(name, value string, schema node) []any {
	var candidates []string
	duration, err := time.ParseDuration(value)
	switch format := schema.text("format"); {
	case err == nil && duration >= time.Second && (format == "" || format == "duration"):
		seconds := int(2 * duration.Seconds())
		candidates = []string{fmt.Sprintf("%ds", seconds), fmt.Sprintf("%dm", seconds/60+1)}
	case format != "":
	case digits.MatchString(value):
		n, _ := strconv.Atoi(value)
		candidates = []string{strconv.Itoa(n + 1)}
	case mentions(name, prose) && !strings.ContainsAny(value, "{[<\n"), sentence.MatchString(value):
		candidates = []string{"edited", "revised"}
	}
	var others []any
	for _, candidate := range candidates {
		if candidate != value && schema.allowsString(candidate) {
			others = append(others, candidate)
		}
	}
	return others
}

// otherLists drops the last element, or changes one field of one element.
func otherLists(name string, list []any, schema node) []any {
	var others []any
	if len(list) > 1 && schema.within(float64(len(list)-1), "minItems", "maxItems") {
		others = append(others, list[:len(list)-1])
	}
	for i, element := range list {
		if _, isObject := element.(map[string]any); !isObject {
			continue
		}
		for _, other := range alternatives(name, element, schema.child("items")) {
			changed := slices.Clone(list)
			changed[i] = other
			others = append(others, changed)
		}
	}
	return others
}

// otherObjects changes one field of an object, or adds a key to a bag.
func otherObjects(name string, object map[string]any, schema node) []any {
	var others []any
	with := func(field string, value any) {
		changed := maps.Clone(object)
		changed[field] = value
		others = append(others, changed)
	}
	for _, field := range editable(schema) {
		for _, other := range alternatives(field, object[field], schema.child("properties").child(field)) {
			with(field, other)
		}
	}
	values := schema.child("additionalProperties")
	if len(values) == 1 && values.text("type") == "string" && slices.Contains(bags, name) &&
		schema.within(float64(len(object)+1), "minProperties", "maxProperties") {
		with("edited", "once")
		with("edited", "twice")
	}
	return others
}

// annotationEdits change an object without changing its generation.
func annotationEdits() []map[string]any {
	var patches []map[string]any
	for _, value := range []string{"once", "twice"} {
		patches = append(patches, map[string]any{"metadata": map[string]any{"annotations": map[string]any{"example.com/edited": value}}})
	}
	return patches
}
