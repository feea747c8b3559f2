package scenarios

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/reconsim/reconsim/internal/output/atomicfile"
)

// Replay is one failing run, as a replay file holds it.
type Replay struct {
	// Scenario is the scenario that failed, with the run's own Steps and
	// Operators. When loaded from a file, it has no Explore and no Expect.
	Scenario   *Scenario
	Seed       int64
	Departures []Departure
	Violation  Expectation
	// Serial says that the run let one reconcile proceed at a time.
	Serial bool
	// Pods says that the run had workloads, and that those had Pods. In the first release they had none.
	Pods bool
	// Shrunk says that the run is the plain order with Departures. Otherwise it is
	// the random run that Seed draws.
	Shrunk bool
	// Flaky says that the operator is not deterministic, so that the run may take several tries.
	Flaky bool
	// Answers is what real servers said, packed, so that the run can be played without them.
	Answers []byte
	// Path is the file that LoadReplay read.
	Path string
}

var (
	replayFields = []string{
		"apiVersion", "kind", "scenario", "violation", "operators", "seed", "serial", "pods", "search", "flaky", "steps", "departures", "answers", "end",
	}
	sourceFields    = []string{"name", "path"}
	violationFields = []string{"property", "message"}
)

const replayComment = `A failing run, saved by reconsim. Play it with: reconsim replay FILE
The run is the plain order (no faults, no lag, settling after each step) but for
the departures below. Steps and departures may be edited.`

// LoadReplay reads a replay file and the scenario that it refers to.
func LoadReplay(path string) (*Replay, error) {
	file := place{path: path}
	data, err := file.read()
	if err != nil {
		return nil, &Error{Position{File: path}, err.Error()}
	}
	return parseReplay(file, data)
}

func parseReplay(file place, data []byte) (*Replay, error) {
	r := &reader{loader: newLoader(), file: file}
	docs, ok := r.documents(data)
	last := Position{file.path, 1 + bytes.Count(bytes.TrimSpace(data), []byte("\n"))}
	const truncated = `the replay file is truncated: it must end with "end: true"`
	var replay *Replay
	switch {
	case len(docs) == 0:
		if ok || !bytes.Contains(data, []byte("\nend: true")) {
			r.add(last, truncated)
		}
	case len(docs) > 1:
		r.fail(docs[1], "a replay file holds one document")
	case peek(docs[0], "end") != "true":
		// Another format or kind is the better explanation, unless its own line was cut.
		if len(docs[0].Content) <= 4 || r.header(docs[0], replayKind) {
			r.add(last, truncated)
		}
	case r.header(docs[0], replayKind):
		replay = r.replay(docs[0])
	}
	if err := r.err(); err != nil {
		return nil, err
	}
	return replay, nil
}

func (r *reader) replay(doc *yaml.Node) *Replay {
	c := r.record(doc, "the replay file", replayFields)
	c.required("apiVersion")
	c.required("kind")
	replay := &Replay{
		Departures: each(c.get("departures"), r.departure),
		Serial:     r.boolean(c.get("serial"), "serial"),
		Pods:       r.boolean(c.get("pods"), "pods"),
		Shrunk:     !r.boolean(c.get("search"), "search"),
		Answers:    r.answers(c.get("answers")),
		Flaky:      r.boolean(c.get("flaky"), "flaky"),
		Path:       r.file.path,
	}
	if n := c.need("seed"); n != nil {
		var err error
		if replay.Seed, err = strconv.ParseInt(n.Value, 10, 64); err != nil {
			r.fail(n, "seed must be a whole number, not %s", shown(n))
		}
	}
	operators, steps := r.operators(c.get("operators")), r.stepList(c.need("steps"), false)
	source := r.source(c.need("scenario"))
	if source == nil {
		return nil
	}
	if n := c.need("violation"); n != nil {
		violation := r.record(n, "violation", violationFields)
		replay.Violation = Expectation{r.property(violation.need("property"), source.Rules), violation.optional("message"), r.pos(n)}
	}
	source.Steps = r.restore(steps, secretsOf(source))
	if c.get("operators") != nil {
		source.Operators = operators
	}
	source.Explore, source.Expect = nil, nil
	replay.Scenario = source
	return replay
}

// source loads the scenario that a replay file refers to. It returns nil only
// after an error.
func (r *reader) source(n *yaml.Node) *Scenario {
	if n == nil {
		return nil
	}
	before := r.count
	var name, path string
	if n.Kind == yaml.ScalarNode {
		name = n.Value
	} else {
		c := r.record(n, "scenario", sourceFields)
		name, path = c.required("name"), c.optional("path")
	}
	if r.count > before {
		return nil
	}
	file := r.file.dir().join(path)
	if path == "" {
		i := slices.IndexFunc(catalogFiles(), func(file place) bool { return catalogName(file) == name })
		if i < 0 {
			r.fail(n, "the catalogue has no scenario %q%s", name, didYouMean(name, catalogNames()))
			return nil
		}
		file = catalogFiles()[i]
	}
	data, err := file.read()
	if err != nil {
		r.fail(n, "cannot read the scenario at %s: %v", file.path, err)
		return nil
	}
	found := r.named(r.pos(n), r.parse(file, data, false), name)
	if r.count > before {
		return nil
	}
	return found[0]
}

// Write saves the replay at path, making its folders. A reader sees the old file
// or the new one, never a part. Secret values are left out, and LoadReplay takes
// them from the scenario again.
func (r *Replay) Write(path string) error {
	data, err := r.encode(filepath.Dir(path))
	if err == nil {
		err = atomicfile.Write(path, data)
	}
	if err != nil {
		return fmt.Errorf("cannot write the replay file %s: %w", path, err)
	}
	return nil
}

func (r *Replay) encode(dir string) ([]byte, error) {
	s := r.Scenario
	if s == nil || s.Path == "" {
		return nil, errors.New("its scenario was not loaded from a file")
	}
	source, err := sourceNode(s, dir)
	if err != nil {
		return nil, err
	}
	steps, message, err := redact(s, r.Violation.Message)
	if err != nil {
		return nil, err
	}
	doc := mapping(
		"apiVersion", text(apiVersion),
		"kind", text(replayKind),
		"scenario", source,
		"violation", mapping("property", text(r.Violation.Violation), "message", nonEmpty(message)),
		"operators", when(len(s.Operators) > 0, flow(list(s.Operators, operatorNode))),
		"seed", bare(strconv.FormatInt(r.Seed, 10)),
		"serial", flag(r.Serial),
		"pods", flag(r.Pods),
		"search", flag(!r.Shrunk),
		"flaky", flag(r.Flaky),
		"steps", list(steps, stepNode),
		"departures", list(r.Departures, departureNode),
		"answers", answersNode(r.Answers),
		"end", flag(true),
	)
	doc.HeadComment = replayComment
	if !r.Shrunk {
		doc.HeadComment = strings.SplitN(replayComment, "\n", 2)[0] + "\nIt was not shrunk: the seed decides its order and its faults."
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(doc), encoder.Close()); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

// sourceNode refers to a scenario from a replay file in dir.
func sourceNode(s *Scenario, dir string) (*yaml.Node, error) {
	if s.Path == s.Name && slices.Contains(catalogNames(), s.Path) {
		return text(s.Name), nil
	}
	file := place{path: strings.TrimSuffix(s.Path, "#"+s.Name)}
	relative, err := filepath.Rel(place{path: dir}.key(), file.key())
	if err != nil {
		return nil, err
	}
	return flow(mapping("name", text(s.Name), "path", text(filepath.ToSlash(relative)))), nil
}
