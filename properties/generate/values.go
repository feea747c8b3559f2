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

var (
	sentence = regexp.MustCompile(`^[A-Z]?[a-z]+( [a-z]+){2,}[.!]?$`)
	digits   = regexp.MustCompile(`^[1-9][0-9]{0,2}$`)
	// token is a value without a syntax of its own.
	token = regexp.MustCompile(`^[A-Za-z][\w-]{0,63}$`)
	// numbered is a version, or an image whose tag is one, cut around its last number.
	numbered = regexp.MustCompile(`^((?:.*:)?v?(?:\d+\.)*)(\d{1,6})(-[\w.]+)?$`)
)

// alternatives returns other values that a field may have. value is nil if the
// sample leaves the field out.
func alternatives(name string, value any, schema node) []option {
	text, isText := value.(string)
	list, isList := value.([]any)
	switch {
	case mentions(name, switches):
		return nil
	case isText && endsIn(name, releases) && name != "apiVersion" && schema["enum"] == nil:
		return otherReleases(name, text, schema)
	case isList && isPointer(name):
		return shorterLists(list, schema, true) // What is left points where it did.
	case isPointer(name):
		return nil
	}
	if value == nil {
		value = schema["default"]
	}
	if enum, ok := schema["enum"].([]any); ok {
		return otherChoices(value, enum)
	}
	switch value := value.(type) {
	case bool:
		return []option{{value: !value}}
	case int64, float64:
		return otherNumbers(name, numberOr(value, 0), schema)
	case string:
		return otherStrings(name, value, schema)
	case []any:
		return otherLists(name, value, schema)
	case map[string]any:
		return otherObjects(name, value, schema)
	}
	switch schema.text("type") {
	case "string":
		if mentions(name, prose) {
			return otherStrings(name, "", schema)
		}
	case "integer":
		if mentions(name, counts) {
			return otherNumbers(name, max(1, schema.number("minimum", 1)), schema)
		}
	case "boolean":
		return []option{{true, true}} // It may switch on what needs more fields.
	case "object":
		return otherEntries(name, map[string]any{}, schema)
	}
	return nil
}

func otherChoices(value any, enum []any) (others []option) {
	for _, other := range enum {
		// Where the sample makes no choice, one may need fields that it lacks.
		if text := fmt.Sprint(other); value != nil && other != nil && text != fmt.Sprint(value) && !mentions(text, switches) {
			others = append(others, option{value: other})
		}
	}
	return others
}

// nearBound is how far from the sample's value a bound of the schema is still tried. A
// count of children beyond that would make a run long.
const nearBound = 8

// otherNumbers stays near the sample's value. Zero and the bounds often have a meaning of their own.
func otherNumbers(name string, x float64, schema node) (others []option) {
	step := schema.number("multipleOf", 1)
	add := func(other float64, bold bool) {
		if other != x && schema.allowsNumber(other) && !slices.ContainsFunc(others, func(o option) bool { return o.value == other }) {
			others = append(others, option{other, bold})
		}
	}
	for _, other := range []float64{x + step, x - step, x + 2*step} {
		if (other > 0) == (x >= 0) && other != 0 {
			add(other, false)
		}
	}
	if top := schema.number("maximum", x); top-x <= nearBound*step || !mentions(name, counts) {
		add(top, true)
	}
	if bottom := schema.number("minimum", x); bottom >= 0 {
		add(bottom, true)
	}
	if mentions(name, counts) && x != 0 && schema.allowsNumber(0) {
		others = append(others, option{0.0, true}, option{0.0, true}) // In Go it is easily taken for unset.
	}
	return others
}

func otherStrings(name, value string, schema node) []option {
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
	return allowed(candidates, value, schema, false)
}

func allowed(candidates []string, value string, schema node, bold bool) (others []option) {
	for _, candidate := range candidates {
		if candidate != value && schema.allowsString(candidate) {
			others = append(others, option{candidate, bold})
		}
	}
	return others
}

// otherReleases returns the next two. An operator may know only some versions, but takes any image.
func otherReleases(name, value string, schema node) []option {
	isImage := endsIn(name, []string{"image"})
	var candidates []string
	if parts := numbered.FindStringSubmatch(value); parts != nil && !strings.Contains(value, "@") {
		n, _ := strconv.Atoi(parts[2])
		candidates = []string{parts[1] + strconv.Itoa(n+1) + parts[3], parts[1] + strconv.Itoa(n+2) + parts[3]}
	} else if repository, _, _ := strings.Cut(value, ":"); isImage && value != "" && !strings.Contains(value, "@") && !strings.Contains(value[len(repository):], "/") {
		candidates = []string{repository + ":1.0.1", repository + ":1.0.2"}
	}
	return allowed(candidates, value, schema, !isImage)
}

// shorterLists drops the last element or the first, and leaves at least one.
func shorterLists(list []any, schema node, bold bool) []option {
	if len(list) < 2 || !schema.within(float64(len(list)-1), "minItems", "maxItems") {
		return nil
	}
	return []option{{list[:len(list)-1], bold}, {list[1:], true}}
}

// otherLists drops an element, adds one to a list of names and values, or changes one field of one element.
func otherLists(name string, list []any, schema node) []option {
	others := shorterLists(list, schema, false)
	for i, element := range list {
		fields, isObject := element.(map[string]any)
		if !isObject {
			continue
		}
		_, isPair := fields["value"].(string)
		if isPair = isPair && len(fields) == 2 && fields["name"] != nil && endsIn(name, bags); isPair && i == 0 && schema.within(float64(len(list)+1), "minItems", "maxItems") {
			others = append(others, option{value: append(slices.Clip(list), map[string]any{"name": "EDITED", "value": "once"})})
		}
		for _, other := range otherObjects(name, fields, schema.child("items")) {
			changed := slices.Clone(list)
			changed[i] = other.value
			others = append(others, option{changed, other.bold})
		}
	}
	return others
}

// otherObjects changes, sets or unsets one field of an object, or one entry of a map.
func otherObjects(name string, object map[string]any, schema node) []option {
	others := otherEntries(name, object, schema)
	for _, key := range slices.Sorted(maps.Keys(schema.child("properties"))) {
		options := slices.Concat(alternatives(key, object[key], schema.child("properties").child(key)), unsetting(key, object[key], schema))
		for _, other := range options {
			others = append(others, option{with(object, key, other.value), other.bold})
		}
	}
	return others
}

// otherEntries takes an entry out of a map. To a bag it also adds one, or changes one.
func otherEntries(name string, object map[string]any, schema node) (others []option) {
	values := schema.child("additionalProperties")
	if values == nil {
		return nil
	}
	isBag := len(values) == 1 && values.text("type") == "string" && endsIn(name, bags) && !mentions(name, []string{"match"})
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if mentions(key, switches) || mentions(name, []string{"match"}) {
			continue
		}
		if schema.within(float64(len(object)-1), "minProperties", "maxProperties") {
			others = append(others, option{with(object, key, nil), !isBag})
		}
		if text, _ := object[key].(string); isBag && token.MatchString(text) {
			others = append(others, option{with(object, key, text+"2"), true})
		}
	}
	if isBag && schema.within(float64(len(object)+1), "minProperties", "maxProperties") {
		others = append(others, option{value: with(object, "edited", "once")}, option{value: with(object, "edited", "twice")})
	}
	return others
}

// with returns a copy of an object in which a key has a value, or for nil is absent.
func with(object map[string]any, key string, value any) map[string]any {
	changed := maps.Clone(object)
	if changed[key] = value; value == nil {
		delete(changed, key)
	}
	return changed
}
