package report

import (
	"io"

	"github.com/reconsim/reconsim/internal/search"
)

// Page writes a finding as one HTML file that fetches nothing.
func Page(w io.Writer, f *search.Finding) error {
	return templates.ExecuteTemplate(w, "page.html", struct {
		frame
		*search.Finding
	}{newFrame([]string{"base.css"}, nil), f})
}
