package artifact

import "github.com/reconsim/reconsim/internal/search"

// WriteTimeline is WritePage for a finding that has no replay file.
func WriteTimeline(dir string, f *search.Finding) (path string, err error) {
	return writePage(dir, f, "")
}
