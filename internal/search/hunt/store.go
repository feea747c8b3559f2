package hunt

import (
	"cmp"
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
	// Flags are those that a command needs to play the files, such as --pkg.
	Flags []string
}

// Wants implements Store.
func (d Folder) Wants(expected bool) bool { return d.Report || !expected }

// Save implements Store. Both calls for one finding write the same file, atomically.
func (d Folder) Save(f *search.Finding) (Files, error) {
	path, err := artifact.WriteReplay(d.Dir, f)
	if err != nil {
		return Files{}, err
	}
	files := Files{Replay: path, Shrunk: f.Replay.Shrunk, Site: siteOf(f), Trigger: triggerOf(f)}
	if d.Report && f.Outcome.Trace != nil {
		files.Report, err = artifact.WritePage(d.Dir, f, d.Flags...)
		files.Markdown = artifact.MarkdownOf(files.Report)
	}
	return files, err
}

// siteOf returns the operator's line at the step that went wrong, or else the last in the evidence.
func siteOf(f *search.Finding) string {
	t, v := f.Outcome.Trace, f.Violation
	steps := v.Evidence
	if len(steps) == 0 || slices.Contains(steps, v.Step) {
		steps = append(slices.Clip(steps), v.Step)
	}
	for _, i := range slices.Backward(steps) {
		if t != nil && i >= 0 && i <= t.Last() && t.Steps[i].Site != "" {
			return t.Steps[i].Site
		}
	}
	return ""
}

// RepeatGuided gives a command to each finding that no seed repeats, but its file does.
func (d Folder) RepeatGuided(results []*Result) {
	for _, r := range results {
		for _, f := range slices.Concat(r.Findings, r.Warnings) {
			if f.Guided {
				f.Repeat = d.replay(f)
			}
		}
	}
}

func (d Folder) replay(f *Finding) string {
	if f.Replay == "" {
		return ""
	}
	return artifact.ReplayCommand(f.Replay, d.Flags...)
}

// WriteIndex enters results in index.html, if the folder is a report.
func (d Folder) WriteIndex(results []*Result) error {
	if !d.Report {
		return nil
	}
	name := func(path string) string {
		_, file := filepath.Split(path)
		return file
	}
	var sections []report.Section
	for _, r := range results {
		s := report.Section{
			Name: r.Scenario, Harness: r.Plan.Harness, Shard: r.Shard.Index, Shards: r.Plan.Shards,
			Verdict: r.heading(), Totals: r.totals(), Notes: r.notes(),
		}
		if r.Trouble() == NoVerdict {
			s.Reasons = r.doubts()
		} else if unmet := r.unmet(); unmet != "" {
			s.Reasons = []string{unmet}
		}
		s.Notes = slices.DeleteFunc(s.Notes, func(note string) bool { return slices.Contains(s.Reasons, note) })
		for _, f := range slices.Concat(r.Findings, r.tolerated()) {
			frequency := r.frequency(f)
			if root := r.causeOf(f); root != nil {
				frequency += "; likely an effect of " + root.Property
			}
			s.Findings = append(s.Findings, report.Entry{
				Scenario: r.Scenario, Property: f.Property, Cause: f.Cause, Message: f.Message, Frequency: frequency, Repeat: cmp.Or(d.replay(f), f.Repeat),
				Page: name(f.Report), Replay: name(f.Replay), Markdown: name(f.Markdown), Warning: f.Warning, Expected: f.Expected, Known: f.Known,
			})
		}
		sections = append(sections, s)
	}
	return artifact.WriteIndex(d.Dir, sections)
}
