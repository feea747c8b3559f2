// Package artifact names and writes the files of a finding, and the index of a folder of them.
package artifact

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/output/atomicfile"
	"github.com/reconsim/reconsim/internal/output/explain"
	"github.com/reconsim/reconsim/internal/output/report"
	"github.com/reconsim/reconsim/internal/search"
)

// Regressions is where go test keeps the failures that it has found.
var Regressions = filepath.Join("testdata", "reconsim")

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// Stem returns a file name, without an extension, that is the same for every
// sighting of one bug in one scenario.
func Stem(f *search.Finding) string {
	name, v := f.Replay.Scenario.Name, f.Violation
	readable := strings.Trim(unsafeInName.ReplaceAllString(name+"-"+v.Property, "-"), "-")
	return fmt.Sprintf("%.120s-%06x", readable, objects.Mix(objects.Hash(name), objects.Hash(v.Cause))>>40)
}

// WriteReplay writes a finding's replay file into a folder and returns its path, which
// is empty if that fails.
func WriteReplay(dir string, f *search.Finding) (string, error) {
	path := filepath.Join(dir, Stem(f)+".yaml")
	if err := f.Replay.Write(path); err != nil {
		return "", err
	}
	return path, nil
}

// ReplayCommand returns the command that plays a replay file. Here and below, flags are
// those that a command needs to drive the same code, such as --pkg.
func ReplayCommand(path string, flags ...string) string {
	return explain.Command(append([]string{"reconsim", "replay", operand(path)}, flags...)...)
}

// operand keeps a path from being taken for a flag.
func operand(path string) string {
	if strings.HasPrefix(path, "-") {
		return "./" + path
	}
	return path
}

// WritePage writes a finding's HTML timeline into a folder and returns its path. For a
// run that breaks a property it also writes the file that MarkdownOf names.
func WritePage(dir string, f *search.Finding, flags ...string) (path string, err error) {
	replay := cmp.Or(f.Replay.Path, filepath.Join(dir, Stem(f)+".yaml"))
	return writePage(dir, f, report.Handover{
		Repeat: ReplayCommand(replay, flags...), Replay: operand(replay),
		ServeFlags: slices.DeleteFunc(slices.Clone(flags), func(flag string) bool { return flag == "--strict" }),
	})
}

// WriteTimeline is WritePage for a finding that has no replay file. repeat is the command
// that shows it again, or is empty.
func WriteTimeline(dir string, f *search.Finding, repeat string) (path string, err error) {
	return writePage(dir, f, report.Handover{Repeat: repeat})
}

// MarkdownOf returns the path of the Markdown report beside a finding's page, if it has a page.
func MarkdownOf(page string) string {
	if page == "" {
		return ""
	}
	return strings.TrimSuffix(page, ".html") + ".md"
}

func writePage(dir string, f *search.Finding, handover report.Handover) (path string, err error) {
	path = filepath.Join(dir, Stem(f)+".html")
	if f.Violation.Property != "" {
		handover.Markdown = issueOf(f, handover).String()
		if err := write(MarkdownOf(path), []byte(handover.Markdown)); err != nil {
			return "", err
		}
	}
	var page bytes.Buffer
	if err = report.Page(&page, f, handover); err == nil {
		err = write(path, page.Bytes())
	}
	if err != nil {
		return "", err
	}
	return path, nil
}

func write(path string, data []byte) error {
	if err := atomicfile.Write(path, data); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

// Save writes the files of a result's findings, and notes the paths of those that it could write.
func Save(dir string, r *search.Result, flags ...string) error {
	return SaveIf(dir, r, func(*search.Finding) bool { return true }, flags...)
}

// SaveIf is Save, but writes no replay file for a finding that a file cannot replay.
func SaveIf(dir string, r *search.Result, replayable func(*search.Finding) bool, flags ...string) error {
	save := func(f *search.Finding, replay, page *string) (err error) {
		switch {
		case f == nil:
		case !replayable(f):
			*page, err = WriteTimeline(dir, f, "")
		default:
			if *replay, err = WriteReplay(dir, f); err == nil {
				*page, err = WritePage(dir, f, flags...)
			}
		}
		return err
	}
	err := save(r.Finding, &r.Replay, &r.Report)
	for _, w := range slices.Concat(r.Others, r.Warnings) {
		err = cmp.Or(err, save(w.Finding, &w.Replay, &w.Report))
	}
	return err
}
