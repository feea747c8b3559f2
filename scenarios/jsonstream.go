package scenarios

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// jsonStream reads JSON as YAML nodes. kubectl takes JSON that a YAML parser
// refuses: one object after another, as jq prints them, and the escapes \/ and
// \ud83d\ude00.
type jsonStream struct {
	decoder *json.Decoder
	data    []byte
	// line is the line at offset.
	offset int64
	line   int
}

// newJSONStream returns nil unless data is nothing but JSON objects.
func newJSONStream(data []byte) *jsonStream {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	if !utilyaml.IsJSONBuffer(data) || !utf8.Valid(data) {
		return nil
	}
	for check := json.NewDecoder(bytes.NewReader(data)); ; {
		if err := check.Decode(new(json.RawMessage)); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil
		}
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return &jsonStream{decoder: decoder, data: data, line: 1}
}

func (s *jsonStream) decode(doc *yaml.Node) error {
	root, err := s.value()
	*doc = yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{root}}
	return err
}

func (s *jsonStream) value() (*yaml.Node, error) {
	token, err := s.decoder.Token()
	if err != nil {
		return nil, err
	}
	s.line += bytes.Count(s.data[s.offset:s.decoder.InputOffset()], []byte("\n"))
	s.offset = s.decoder.InputOffset()
	n := &yaml.Node{Kind: yaml.ScalarNode, Line: s.line}
	switch token := token.(type) {
	case json.Delim:
		n.Kind = yaml.SequenceNode
		if token == '{' {
			n.Kind = yaml.MappingNode
		}
		for s.decoder.More() {
			child, err := s.value()
			if err != nil {
				return nil, err
			}
			n.Content = append(n.Content, child)
		}
		_, err = s.decoder.Token()
	case string:
		n.Tag, n.Style, n.Value = "!!str", yaml.DoubleQuotedStyle, token
	case nil:
		n.Tag = "!!null"
	default:
		n.Value = fmt.Sprint(token)
		n.Tag = n.ShortTag()
	}
	return n, err
}
