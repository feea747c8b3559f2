package secret

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A value past largest is an archive, which nobody takes apart or escapes.
const largest = 32 << 10

var (
	// setting matches a line of a file of settings, and credential the password in a URL.
	setting    = regexp.MustCompile(`^(?:export )?[\w.-]+ *[:=] *["']?(.+?)["',;]*$`)
	credential = regexp.MustCompile(`://[^/:@\s]*:([^@\s]+)@|(?i:password|pwd)=([^&;\s]+)`)
)

// partsOf returns a value, and what is in it if it is a file or a connection string.
func partsOf(value string) []string {
	parts := []string{value, strings.TrimSpace(value)}
	if len(value) > largest {
		return parts
	}
	var inner []string
	var document any
	if json.Unmarshal([]byte(value), &document) == nil {
		inner = textsIn(document)
	} else if strings.Contains(parts[1], "\n") {
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); !strings.HasPrefix(line, "-----") { // That only says what a PEM block is.
				inner = append(inner, line, setting.ReplaceAllString(line, "$1"))
			}
		}
	}
	for _, part := range inner {
		if part != value && len(part) >= shortest && !isWord(part) {
			parts = append(parts, partsOf(part)...)
		}
	}
	for _, match := range credential.FindAllStringSubmatch(value, -1) {
		password, _ := url.PathUnescape(match[1] + match[2]) // Then it is only as it is written.
		parts = append(parts, match[1]+match[2], password)
	}
	return slices.Compact(parts)
}

func textsIn(value any) (texts []string) {
	switch v := value.(type) {
	case string:
		return []string{v}
	case []any:
		for _, item := range v {
			texts = append(texts, textsIn(item)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			texts = append(texts, textsIn(v[key])...)
		}
	}
	return texts
}

func unquoted(quoted string) string { return quoted[1 : len(quoted)-1] }

// quotings are the ways in which a text is put into another. Two of them often follow each other.
var quotings = []func(string) string{
	func(text string) string { return text },
	func(text string) string { return unquoted(strconv.Quote(text)) },
	func(text string) string {
		encoded, _ := json.Marshal(text) // A string always encodes.
		return unquoted(string(encoded))
	},
}

// spellingsOf returns the forms that a text takes in URLs, markup, logs and encodings.
func spellingsOf(text string) []string {
	all := []string{base64.StdEncoding.EncodeToString([]byte(text))}
	if len(text) > largest {
		return append(all, text)
	}
	for _, form := range []string{
		text, url.QueryEscape(text), url.PathEscape(text), url.User(text).String(), (&url.URL{Path: "/" + text}).EscapedPath()[1:],
		html.EscapeString(text), strings.ReplaceAll(text, "'", "''"),
	} {
		for _, first := range quotings {
			for _, second := range quotings {
				all = append(all, second(first(form)))
			}
		}
	}
	// Within a longer text, its base64 depends on where it starts, and its ends on its neighbours.
	for offset := range 3 {
		for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			encoded := encoding.EncodeToString([]byte("  "[:offset] + text))
			all = append(all, encoded[(offset*8+5)/6:(offset+len(text))*8/6])
		}
	}
	digits := hex.EncodeToString([]byte(text))
	all = append(all, digits, strings.ToUpper(digits), unquoted(fmt.Sprintf("%d", []byte(text))), unquoted(fmt.Sprintf("%#v", []byte(text))[len("[]byte"):]))
	slices.Sort(all)
	return slices.Compact(all)
}
