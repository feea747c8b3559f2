package conformance

import (
	"encoding/base64"
	"io"
	"maps"
	"net/http"
	"path"
	"sync"
)

// Hooks is an admission and conversion webhook whose answers a case sets.
type Hooks struct {
	// URL reaches the handler, and DownURL refuses connections.
	URL, DownURL string
	// CA is the PEM certificate that the handler is served with.
	CA []byte

	mu      sync.Mutex
	answers map[string]object
	calls   map[string][]any
}

func (h *Hooks) answer(path string, answer object) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.answers == nil {
		h.answers = map[string]object{}
	}
	h.answers[path] = answer
}

// takeCalls returns the requests made at path since it was last called.
func (h *Hooks) takeCalls(path string) []any {
	h.mu.Lock()
	defer h.mu.Unlock()
	calls := h.calls[path]
	delete(h.calls, path)
	return calls
}

// ServeHTTP answers an AdmissionReview or a ConversionReview.
func (h *Hooks) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	data, err := io.ReadAll(r.Body)
	review, ok := decode(data).(object)
	if err != nil || !ok {
		http.Error(w, "not a review", http.StatusBadRequest)
		return
	}
	request := review["request"]
	h.mu.Lock()
	if h.calls == nil {
		h.calls = map[string][]any{}
	}
	h.calls[r.URL.Path] = append(h.calls[r.URL.Path], request)
	answer := h.answers[r.URL.Path]
	h.mu.Unlock()

	response := admit(answer)
	if review["kind"] == "ConversionReview" {
		response = convert(request, answer)
	}
	response["uid"] = dig(request, "uid")
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, encode(object{"apiVersion": review["apiVersion"], "kind": review["kind"], "response": response}))
}

// admit takes an AdmissionResponse whose patch is plain JSON. No answer allows.
func admit(answer object) object {
	if answer == nil {
		return object{"allowed": true}
	}
	response := maps.Clone(answer)
	if patch, ok := answer["patch"]; ok {
		response["patch"], response["patchType"] = base64.StdEncoding.EncodeToString([]byte(encode(patch))), "JSONPatch"
	}
	return response
}

// convert follows an answer with these optional keys. "fields" maps each version
// to its name for one field of spec, "merge" is a merge patch for every converted
// object, and "result" replaces the result.
func convert(request any, answer object) object {
	desired := digText(request, "desiredAPIVersion")
	converted := []any{}
	for _, obj := range digList(request, "objects") {
		patch := object{"apiVersion": desired}
		from := digText(answer, "fields."+path.Base(digText(obj, "apiVersion")))
		to := digText(answer, "fields."+path.Base(desired))
		if value := dig(obj, "spec."+from); value != nil && from != to {
			patch["spec"] = object{from: nil, to: value}
		}
		if obj = merged(obj, patch); answer["merge"] != nil {
			obj = merged(obj, answer["merge"])
		}
		converted = append(converted, obj)
	}
	result := answer["result"]
	if result == nil {
		result = object{"status": "Success"}
	}
	return object{"convertedObjects": converted, "result": result}
}
