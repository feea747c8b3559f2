package kit

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

// ErrNotFound is a remote's answer for a resource that it does not have.
var ErrNotFound = errors.New("resource not found")

// IgnoreNotFound returns nil for ErrNotFound, and err otherwise.
func IgnoreNotFound(err error) error {
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

// REST calls a JSON API through http.DefaultTransport. It never retries, since
// repeating a create whose reply was lost makes a duplicate.
type REST struct {
	URL string
	// APIKey, when set, is sent in the header Api-Key.
	APIKey string
}

// Cloud is the API that the small example operators manage.
var Cloud = REST{URL: "https://api.cloud.test"}

// Do sends in as the body and decodes the reply into out. Either may be nil.
func (c REST) Do(ctx context.Context, method, path string, in, out any) error {
	var body bytes.Buffer
	if in != nil {
		if err := json.NewEncoder(&body).Encode(in); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, c.URL+path, &body)
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	if c.APIKey != "" {
		req.Header.Set("Api-Key", c.APIKey)
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	reply, err := io.ReadAll(resp.Body)
	switch err = errors.Join(err, resp.Body.Close()); {
	case err != nil:
		return err
	case resp.StatusCode == http.StatusNotFound:
		return ErrNotFound
	case resp.StatusCode >= http.StatusMultipleChoices:
		return fmt.Errorf("%s %s: %s: %s", method, path, resp.Status, bytes.TrimSpace(reply))
	case out == nil:
		return nil
	default:
		return json.Unmarshal(reply, out)
	}
}

// Put creates or replaces the resource at path.
func (c REST) Put(ctx context.Context, path string, in any) error {
	return c.Do(ctx, http.MethodPut, path, in, nil)
}

// Delete removes the resource at path. One that is already gone is no error.
func (c REST) Delete(ctx context.Context, path string) error {
	return IgnoreNotFound(c.Do(ctx, http.MethodDelete, path, nil, nil))
}
