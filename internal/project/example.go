package project

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// maxAdditions bounds the optional fields that an example gets to satisfy a CRD's rules.
const maxAdditions = 6

// example makes an object of a CRD from its schema. Where rules ask for one of several
// optional fields, it adds one at a time, as long as the server complains less.
func example(crd definition, c *cluster) *object {
	o := newObject(crd.Spec.Group+"/"+mainVersion(crd), crd.Spec.Names.Kind, "", asName(crd.Spec.Names.Kind)+"-sample")
	of := definitions{crd}.shapeOf(o)
	if spec, ok := of.Properties["spec"]; ok {
		o.Object["spec"] = least("spec", spec)
	}
	fill(o.Object, of)
	tried := map[string]bool{}
	for range maxAdditions {
		refusal := c.complaints(o)
		if len(refusal) == 0 {
			break
		}
		tried[strings.Join(refusal, "")] = true
		// An addition that only leads to another complaint may be mended in the next round.
		fuller := slices.DeleteFunc(additions(o, of), func(next *object) bool { return tried[strings.Join(c.complaints(next), "")] })
		fuller = best(fuller, func(next *object) int { return -len(c.complaints(next)) })
		if len(fuller) == 0 {
			break
		}
		o = fuller[0]
	}
	return o
}

// additions returns copies of an object, each with one more field in its spec.
func additions(o *object, of shape) []*object {
	var all []*object
	for _, f := range fieldsOf(o, of) {
		properties := itemShape(f.shape).Properties
		for _, fields := range mappings(f.value) {
			for _, name := range slices.Sorted(maps.Keys(properties)) {
				if _, has := fields[name]; !has {
					fields[name] = least(name, properties[name])
					all = append(all, o.DeepCopy())
					delete(fields, name)
				}
			}
		}
	}
	return all
}

// fill adds the required fields that a mapping lacks, and reports whether there were any.
func fill(fields map[string]any, of shape) (added bool) {
	required := of.Required
	if choices := slices.Concat(of.OneOf, of.AnyOf); len(fields) == 0 && len(choices) > 0 {
		required = slices.Concat(required, choices[0].Required)
	}
	for _, name := range required {
		if field := of.Properties[name]; fields[name] == nil && field.Default == nil && !field.Nullable {
			fields[name], added = least(name, field), true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(of.Properties)) {
		if of.MinProperties != nil && int64(len(fields)) < *of.MinProperties && fields[name] == nil {
			fields[name], added = least(name, of.Properties[name]), true
		}
		for _, child := range mappings(fields[name]) {
			added = fill(child, itemShape(of.Properties[name])) || added
		}
	}
	return added
}

// least returns a simple value that a schema is likely to accept for a field.
func least(name string, of shape) any {
	var value any
	switch {
	case of.Default != nil && of.Type != "object" && utiljson.Unmarshal(of.Default.Raw, &value) == nil:
		return value
	case len(of.Enum) > 0 && utiljson.Unmarshal(of.Enum[0].Raw, &value) == nil:
		return value
	case of.Type == "string":
		return leastString(name, of)
	case of.Type == "boolean":
		return false
	case of.Type == "integer", of.Type == "number", of.XIntOrString:
		return leastNumber(of)
	case of.Type == "array":
		list := []any{}
		for of.Items != nil && of.Items.Schema != nil && (len(list) == 0 || of.MinItems != nil && int64(len(list)) < min(*of.MinItems, 100)) {
			list = append(list, least(name, *of.Items.Schema))
		}
		return list
	}
	fields := map[string]any{}
	// A reference's name is often optional in the schema only, and so is a container's image.
	for _, name := range []string{"name", "image"} {
		if field := of.Properties[name]; field.Type == "string" && (name == "image" && len(of.Required) > 0 || name == "name" && len(of.Properties) <= 3) {
			fields[name] = least(name, field)
		}
	}
	fill(fields, of)
	return fields
}

func leastNumber(of shape) int64 {
	n := 1.0
	if of.Minimum != nil && *of.Minimum >= n {
		n = math.Ceil(*of.Minimum) + float64(points(1, of.ExclusiveMinimum))
	}
	if of.Maximum != nil {
		n = min(n, math.Floor(*of.Maximum)-float64(points(1, of.ExclusiveMaximum)))
	}
	return int64(n)
}

var (
	byFormat = map[string]string{
		"date-time": "2030-01-01T00:00:00Z", "date": "2030-01-01", "duration": "1m", "uri": "https://example.com", "byte": "ZXhhbXBsZQ==",
		"email": "user@example.com", "hostname": "example.com", "ipv4": "192.0.2.1", "cidr": "192.0.2.0/24", "uuid": "00000000-0000-4000-8000-000000000000",
	}
	byEnding = [][2]string{
		{"url", "https://example.com"}, {"uri", "https://example.com"}, {"endpoint", "https://example.com"}, {"email", "user@example.com"},
		{"host", "example.com"}, {"domain", "example.com"}, {"image", "example.com/example:1.0.0"}, {"apiversion", "v1"}, {"version", "1.0.0"},
		{"schedule", "0 * * * *"}, {"interval", "1m"}, {"timeout", "1m"}, {"duration", "1m"}, {"period", "1m"}, {"namespace", "default"}, {"port", "8080"},
	}
)

func leastString(name string, of shape) string {
	word := byFormat[of.Format]
	for _, pair := range byEnding {
		if word == "" && strings.HasSuffix(strings.ToLower(name), pair[0]) {
			word = pair[1]
		}
	}
	word = cmp.Or(word, "example")
	if of.MinLength != nil {
		word += strings.Repeat("x", max(0, int(min(*of.MinLength, 4096))-len(word)))
	}
	if of.MaxLength != nil {
		word = word[:max(0, min(len(word), int(*of.MaxLength)))]
	}
	for _, candidate := range []string{word, "1", "1m", "1Gi", "1.0.0", "v1.0.0", "https://example.com"} {
		if matches, _ := regexp.MatchString(of.Pattern, candidate); matches {
			return candidate
		}
	}
	if pattern, err := syntax.Parse(of.Pattern, syntax.Perl); err == nil {
		return shortMatch(pattern)
	}
	return word
}

func shortMatch(pattern *syntax.Regexp) string {
	switch pattern.Op {
	case syntax.OpLiteral:
		return string(pattern.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "a"
	case syntax.OpCharClass:
		for _, c := range "a1A" {
			for bounds := range slices.Chunk(pattern.Rune, 2) {
				if bounds[0] <= c && c <= bounds[1] {
					return string(c)
				}
			}
		}
		return string(pattern.Rune[:min(1, len(pattern.Rune))])
	case syntax.OpCapture, syntax.OpPlus, syntax.OpAlternate:
		return shortMatch(pattern.Sub[0])
	case syntax.OpRepeat:
		return strings.Repeat(shortMatch(pattern.Sub[0]), pattern.Min)
	case syntax.OpConcat:
		var text strings.Builder
		for _, part := range pattern.Sub {
			text.WriteString(shortMatch(part))
		}
		return text.String()
	}
	return ""
}
