// Package baseline reads and extends the file of findings that a project knows of, so
// that only others fail its CI.
package baseline

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/reconsim/reconsim/internal/output/atomicfile"
)

const blank = `# Known findings. With --baseline, only others fail reconsim check, hunt and merge.
# Remove an entry when its bug is fixed. One without a scenario holds in every scenario.
findings: []
`

// Entry is a known finding. Its Message is only for people.
type Entry struct {
	Scenario string `yaml:"scenario,omitempty"`
	Property string `yaml:"property"`
	Cause    string `yaml:"cause"`
	Message  string `yaml:"message,omitempty"`
	// Line is where a file has it.
	Line int `yaml:"-"`
}

// Covers reports whether a finding is the one that the entry means.
func (e Entry) Covers(found Entry) bool {
	return e.Property == found.Property && e.Cause == found.Cause && (e.Scenario == "" || e.Scenario == found.Scenario)
}

// File is a baseline.
type File struct {
	Path    string
	Entries []Entry
	// document keeps the comments, and list is its findings.
	document, list *yaml.Node
}

// Read reads a baseline. With create, a file that does not exist is an empty one.
func Read(path string, create bool) (*File, error) {
	data, err := os.ReadFile(path)
	if missing := errors.Is(err, os.ErrNotExist); missing && !create {
		return nil, fmt.Errorf("%s does not exist; --update-baseline writes it", path)
	} else if err != nil && !missing {
		return nil, err
	}
	f := &File{Path: path}
	if err := f.parse(data); err != nil || f.document != nil {
		return f, err
	}
	return f, f.parse([]byte(blank))
}

func (f *File) parse(data []byte) error {
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		document := &yaml.Node{}
		if err := decoder.Decode(document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%s: %w", f.Path, err)
		}
		switch top := document.Content[0]; {
		case top.Tag == "!!null":
			continue
		case f.document != nil:
			return f.mistake(top, "a baseline holds one document")
		case top.Kind != yaml.MappingNode || len(top.Content) != 2 || top.Content[0].Value != "findings":
			return f.mistake(top, `not a baseline, which has the one field "findings"`)
		default:
			f.document, f.list = document, top.Content[1]
		}
		if f.list.Kind != yaml.SequenceNode && f.list.Tag != "!!null" {
			return f.mistake(f.list, "findings must be a list")
		}
		for _, node := range f.list.Content {
			if err := f.parseEntry(node); err != nil {
				return err
			}
		}
	}
}

func (f *File) parseEntry(node *yaml.Node) error {
	var fields map[string]string
	err := node.Decode(&fields)
	if _, hasCause := fields["cause"]; err != nil || fields["property"] == "" || !hasCause {
		return f.mistake(node, "a finding needs a property and a cause, and its fields must be texts")
	}
	for i := 0; i < len(node.Content); i += 2 {
		if key := node.Content[i]; !slices.Contains([]string{"scenario", "property", "cause", "message"}, key.Value) {
			return f.mistake(key, fmt.Sprintf("unknown field %q: a finding has scenario, property, cause and message", key.Value))
		}
	}
	f.Entries = append(f.Entries, Entry{fields["scenario"], fields["property"], fields["cause"], fields["message"], node.Line})
	return nil
}

func (f *File) mistake(at *yaml.Node, cause string) error {
	return fmt.Errorf("%s:%d: %s", f.Path, at.Line, cause)
}

// Has reports whether a finding is known.
func (f *File) Has(found Entry) bool {
	return slices.ContainsFunc(f.Entries, func(e Entry) bool { return e.Covers(found) })
}

// Add writes the file with the findings that it lacks, and returns their number. It
// removes none: a hunt that misses a bug does not show that it is gone.
func (f *File) Add(found []Entry) (added int, err error) {
	grown := *f
	grown.Entries = slices.Clone(f.Entries)
	for _, e := range found {
		if grown.Has(e) {
			continue
		}
		node := &yaml.Node{}
		if err := node.Encode(e); err != nil {
			return 0, err
		}
		f.list.Kind, f.list.Tag, f.list.Style, f.list.Value = yaml.SequenceNode, "!!seq", 0, ""
		f.list.Content, grown.Entries = append(f.list.Content, node), append(grown.Entries, e)
		added++
	}
	path, err := filepath.EvalSymlinks(f.Path)
	if err != nil {
		path = f.Path // It is yet to be made.
	} else if added == 0 {
		return 0, nil
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err = errors.Join(encoder.Encode(f.document), encoder.Close()); err == nil {
		err = atomicfile.Write(path, out.Bytes())
	}
	if err != nil {
		return 0, fmt.Errorf("cannot write the baseline %s: %w", f.Path, err)
	}
	*f = grown
	return added, nil
}
