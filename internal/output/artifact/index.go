package artifact

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/output/report"
)

// records is the folder that index.html is drawn from. It has a file for each scenario and
// shard, so that commands which share a report do not write over each other.
const records = "index.d"

// WriteIndex brings a folder's index.html up to date with the results of some scenarios.
// Those of others stay, and so do findings that were not seen again, while their files do.
func WriteIndex(dir string, sections []report.Section) error {
	if err := claimIndex(dir); err != nil {
		return err
	}
	earlier, err := readRecords(dir)
	if err != nil {
		return err
	}
	for _, s := range sections {
		if err := writeRecord(dir, s, earlier); err != nil {
			return err
		}
	}
	// Another shard may have written its record, and its page, while this page was drawn.
	var drawn []report.Section
	for first := true; ; first = false {
		current, err := readRecords(dir)
		if err != nil || (!first && reflect.DeepEqual(current, drawn)) {
			return err
		}
		var page bytes.Buffer
		if err := report.Index(&page, current); err != nil {
			return err
		}
		if err := write(filepath.Join(dir, "index.html"), page.Bytes()); err != nil {
			return err
		}
		drawn = current
	}
}

// claimIndex moves aside an index.html that was not drawn from records.
func claimIndex(dir string) error {
	index := filepath.Join(dir, "index.html")
	foreign := exists(index) && !exists(filepath.Join(dir, records))
	for n := 1; foreign; n++ {
		if aside := filepath.Join(dir, fmt.Sprintf("index-%d.html", n)); !exists(aside) {
			if err := os.Rename(index, aside); err != nil && !errors.Is(err, os.ErrNotExist) {
				return err
			}
			break
		}
	}
	return os.MkdirAll(filepath.Join(dir, records), 0o755)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func recordPath(dir string, s report.Section) string {
	return filepath.Join(dir, records, fmt.Sprintf("%016x-%d-%d-%d.json", objects.Hash(s.Name), s.Harness, s.Shard, s.Shards))
}

// writeRecord replaces the records of a scenario's shard, and of hunts that were split otherwise.
func writeRecord(dir string, s report.Section, earlier []report.Section) error {
	s.Findings = slices.Clone(s.Findings)
	var replaced []string
	for _, old := range earlier {
		if old.Name != s.Name || old.Harness != s.Harness || (old.Shards == s.Shards && old.Shard != s.Shard) {
			continue
		}
		if old.Shards != s.Shards {
			replaced = append(replaced, recordPath(dir, old))
		}
		for _, e := range old.Findings {
			if e.Earlier = true; e.Page+e.Replay != "" && !slices.ContainsFunc(s.Findings, e.Same) {
				s.Findings = append(s.Findings, e)
			}
		}
	}
	data, _ := json.Marshal(s) // A Section has nothing that can fail to encode.
	if err := write(recordPath(dir, s), data); err != nil {
		return err
	}
	for _, path := range replaced {
		if err := os.Remove(path); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	return nil
}

// readRecords leaves out the files that are gone, and the earlier findings that have none left.
func readRecords(dir string) (sections []report.Section, err error) {
	files, err := os.ReadDir(filepath.Join(dir, records))
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		path := filepath.Join(dir, records, file.Name())
		data, err := os.ReadFile(path)
		if !strings.HasSuffix(path, ".json") || errors.Is(err, os.ErrNotExist) {
			continue
		}
		var s report.Section
		if err = cmp.Or(err, json.Unmarshal(data, &s)); err != nil {
			return nil, fmt.Errorf("%s: %w; remove the file to go on without it", path, err)
		}
		kept := s.Findings[:0]
		for _, e := range s.Findings {
			if !exists(filepath.Join(dir, e.Replay)) {
				e.Repeat = ""
			}
			for _, name := range []*string{&e.Page, &e.Replay, &e.Markdown} {
				if !exists(filepath.Join(dir, *name)) {
					*name = ""
				}
			}
			if !e.Earlier || e.Page+e.Replay != "" {
				kept = append(kept, e)
			}
		}
		s.Findings = kept
		sections = append(sections, s)
	}
	slices.SortFunc(sections, func(a, b report.Section) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), a.Harness-b.Harness, a.Shards-b.Shards, a.Shard-b.Shard)
	})
	return sections, nil
}
