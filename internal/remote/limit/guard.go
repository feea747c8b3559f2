package limit

import (
	"fmt"
	"net/http"
)

// Guard is what a request must pass before an API looks at it. The zero Guard lets all pass.
type Guard struct {
	// Header, if not empty, must be there, and equal Value unless that is empty.
	Header, Value string
	// Window does not count if it allows no requests.
	Window
}

// Refuse returns the status and message for a request that does not pass, or 0.
func (g *Guard) Refuse(r *http.Request, reply http.Header) (status int, message string) {
	if got := r.Header.Get(g.Header); g.Header != "" && (got == "" || g.Value != "" && got != g.Value) {
		return http.StatusUnauthorized, fmt.Sprintf("the header %s is missing or wrong", g.Header)
	}
	if g.Requests > 0 && !g.Allow(reply) {
		return http.StatusTooManyRequests, "the rate limit is exceeded"
	}
	return 0, ""
}
