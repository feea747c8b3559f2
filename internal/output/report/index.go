package report

import "io"

// Entry is one finding on an index page.
type Entry struct {
	// Page and Replay are slash-separated paths relative to the index. An empty one
	// gets no link.
	Scenario, Property, Message, Page, Replay string
	Seed                                      int64
	Warning                                   bool
	// The finding showed in Failures of Runs runs.
	Failures, Runs int
}

// Index writes a page that lists findings in the order given.
func Index(w io.Writer, entries []Entry) error {
	return templates.ExecuteTemplate(w, "index.html", struct {
		frame
		Entries []Entry
	}{newFrame([]string{"base.css"}, nil), entries})
}
