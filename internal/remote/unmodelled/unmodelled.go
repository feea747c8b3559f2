// Package unmodelled lets a fake tell the run that it does not know what a call does. The
// run then names the call, and does not blame the operator for what follows.
package unmodelled

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

const header = "Reconsim-Unmodelled"

// Refuse answers 501. path stands for all calls of the kind.
func Refuse(w http.ResponseWriter, path, why string) {
	w.Header().Set(header, path+" ("+why+")")
	http.Error(w, "reconsim does not model this call: "+why, http.StatusNotImplemented)
}

// Read returns "path (why)" from the header of a reply that Refuse wrote, and "" from any other.
func Read(reply http.Header) string { return strings.TrimSpace(reply.Get(header)) }

// id is a number, or a segment with more digits than a version has.
var id = regexp.MustCompile(`^(\d+(\.json)?|(\D*\d){4}.*)$`)

// Generalize returns a request's path with * for each segment that looks like an ID.
func Generalize(u *url.URL) string {
	segments := strings.Split(strings.TrimPrefix(u.EscapedPath(), "/"), "/")
	for i, segment := range segments {
		if id.MatchString(segment) {
			segments[i] = "*"
		}
	}
	return "/" + strings.Join(segments, "/")
}
