package hunt

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"

	"github.com/reconsim/reconsim/internal/output/artifact"
	"github.com/reconsim/reconsim/internal/output/report"
	"github.com/reconsim/reconsim/internal/search"
)

// Store keeps findings where they outlive the process.
type Store interface {
	// Wants reports whether a finding is to be saved, and so worth shrinking.
	Wants(expected bool) bool
	// Save is called with a finding as it was seen, and again once it is shrunk.
	Save(*search.Finding) (Files, error)
}

// Folder is a Store on disk.
type Folder struct {
	Dir string
	// Report asks for the expected findings too, and for pages beside the replay files.
	Report bool
}

// Wants implements Store.
func (d Folder) Wants(expected bool) bool { return d.Report || !expected }

// Save implements Store. Both calls for one finding write the same file, atomically.
func (d Folder) Save(f *search.Finding) (Files, error) {
	path, err := artifact.WriteReplay(d.Dir, f)
	if err != nil {
		return Files{}, err
	}
	files := Files{Replay: path, Shrunk: f.Replay.Shrunk}
	if d.Report && f.Outcome.Trace != nil {
		files.Report, err = artifact.WritePage(d.Dir, f)
	}
	return files, err
}

// WriteIndex writes index.html, which lists the findings, if the folder is a report.
func (d Folder) WriteIndex(results []*Result) error {
	if !d.Report {
		return nil
	}
	var entries []report.Entry
	for _, r := range results {
		for _, f := range slices.Concat(r.Findings, r.tolerated()) {
			_, page := filepath.Split(f.Report)
			_, replay := filepath.Split(f.Replay)
			entries = append(entries, report.Entry{
				Scenario: r.Scenario, Property: f.Property, Message: f.Message, Page: page, Replay: replay,
				Warning: f.Warning, Seed: f.Seed, Failures: f.Count, Runs: r.Runs,
			})
		}
	}
	var index bytes.Buffer
	if err := report.Index(&index, entries); err != nil {
		return err
	}
	if err := os.MkdirAll(d.Dir, 0o755); err != nil { //nolint:gosec // A report is for others to read.
		return err
	}
	return os.WriteFile(filepath.Join(d.Dir, "index.html"), index.Bytes(), 0o644) //nolint:gosec // As above.
}
