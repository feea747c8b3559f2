package store

import (
	"bytes"
	"encoding/json"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"
)

// Document is a JSON object of any shape. Numbers are json.Number.
type Document = map[string]any

// Decode reads JSON, and keeps numbers as they are written.
func Decode(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(into)
}

// Text returns a value as a path or a query would give it. It reports false for null.
func Text(value any) (string, bool) {
	if text, ok := value.(string); ok || value == nil {
		return text, ok
	}
	return fmt.Sprint(value), true
}

// Merged returns a copy of a document after a JSON merge patch.
func Merged(current, patch Document) (merged Document, err error) {
	// Both were decoded from JSON, so they encode.
	currentJSON, _ := json.Marshal(current)
	patchJSON, _ := json.Marshal(patch)
	data, err := jsonpatch.MergePatch(currentJSON, patchJSON)
	if err == nil {
		err = Decode(data, &merged)
	}
	return merged, err
}
