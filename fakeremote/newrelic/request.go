package newrelic

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strconv"

	"github.com/jarcoal/httpmock"

	"github.com/reconsim/reconsim/internal/remote/unmodelled"
)

// envelope is a JSON object that wraps a reply.
type envelope map[string]any

type request struct {
	*http.Request
	body        []byte
	replyHeader http.Header
}

// handler returns the body of a reply.
type handler func(*Server, request) (envelope, *apiError)

// protocol checks a request, calls its handler and gives the outcome a status and
// a body, as REST or NerdGraph does.
type protocol func(*Server, request, handler) (int, envelope)

func responder(handle handler, serve protocol) httpmock.Responder {
	return func(r *http.Request) (*http.Response, error) {
		req := request{Request: r, replyHeader: http.Header{}}
		if r.Body != nil {
			var err error
			if req.body, err = io.ReadAll(r.Body); err != nil {
				return nil, err
			}
		}
		s := r.Context().Value(serverKey{}).(*Server)
		s.mu.Lock()
		defer s.mu.Unlock()
		status, body := serve(s, req, handle)
		if status == http.StatusNotImplemented {
			return notModelled(r, fmt.Sprint(body["why"])), nil
		}
		resp, err := httpmock.NewJsonResponse(status, body)
		if err == nil {
			maps.Copy(resp.Header, req.replyHeader)
		}
		return resp, err
	}
}

func notModelled(r *http.Request, why string) *http.Response {
	w := httptest.NewRecorder()
	unmodelled.Refuse(w, unmodelled.Generalize(r.URL), why)
	return w.Result()
}

// apiError is a refusal, with the status that REST gives it.
type apiError struct {
	status  int
	message string
}

var errNotFound = &apiError{http.StatusNotFound, "Not Found"}

func invalid(format string, args ...any) *apiError {
	return &apiError{http.StatusUnprocessableEntity, fmt.Sprintf(format, args...)}
}

// decode lays JSON over what into already holds.
func decode(data []byte, into any) *apiError {
	if err := json.Unmarshal(data, into); err != nil {
		return &apiError{http.StatusBadRequest, "Invalid JSON: " + err.Error()}
	}
	return nil
}

// unwrap decodes the field of the body's envelope that has the given name.
func (r request) unwrap(name string, into any) *apiError {
	var fields map[string]json.RawMessage
	if err := decode(r.body, &fields); err != nil {
		return err
	}
	if fields[name] == nil {
		return invalid("%s is required", name)
	}
	return decode(fields[name], into)
}

// parseID returns 0, which no resource has, for text that is not a number.
func parseID(text string) int {
	id, err := strconv.Atoi(text)
	if err != nil {
		return 0
	}
	return id
}

func (r request) pathID() int {
	text, _ := httpmock.GetSubmatch(r.Request, 1)
	return parseID(text)
}

func (r request) queryID(name string) int { return parseID(r.URL.Query().Get(name)) }
