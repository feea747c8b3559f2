// Package artifact names and writes the files of a finding.
package artifact

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/reconsim/reconsim/internal/oracle/objects"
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

// WriteReplay writes a finding's replay file into a folder and returns its path.
func WriteReplay(dir string, f *search.Finding) (string, error) {
	path := filepath.Join(dir, Stem(f)+".yaml")
	return path, f.Replay.Write(path)
}

// WritePage writes a finding's HTML timeline into a folder and returns its path.
func WritePage(dir string, f *search.Finding) (path string, err error) {
	return writePage(dir, f, cmp.Or(f.Replay.Path, filepath.Join(dir, Stem(f)+".yaml")))
}

func writePage(dir string, f *search.Finding, replay string) (path string, err error) {
	var page bytes.Buffer
	if err := report.Page(&page, f, replay); err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	path = filepath.Join(dir, Stem(f)+".html")
	if err := os.WriteFile(path, page.Bytes(), 0o644); err != nil {
		return "", err
	}
	return path, nil
}

// Save writes the files of a result's findings, and notes their paths.
func Save(dir string, r *search.Result) error {
	return SaveIf(dir, r, func(*search.Finding) bool { return true })
}

// SaveIf is Save, but writes only the timeline of a finding that a file cannot replay.
func SaveIf(dir string, r *search.Result, replayable func(*search.Finding) bool) (err error) {
	save := func(f *search.Finding, replay, page *string) {
		switch {
		case f == nil || err != nil:
		case !replayable(f):
			*page, err = writePage(dir, f, "")
		default:
			if *replay, err = WriteReplay(dir, f); err == nil {
				*page, err = WritePage(dir, f)
			}
		}
	}
	save(r.Finding, &r.Replay, &r.Report)
	for _, w := range r.Warnings {
		save(w.Finding, &w.Replay, &w.Report)
	}
	return err
}
