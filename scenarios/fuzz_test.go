package scenarios

import (
	"encoding/json"
	"testing"
	"testing/fstest"
)

// sandbox keeps the paths that a fuzzer invents away from the disk.
func sandbox(f *testing.F) fstest.MapFS {
	return fstest.MapFS{
		"everything.yaml": {Data: []byte(mustRead(f, "testdata/everything.yaml"))},
		"config/w.yaml":   {Data: []byte(widget)},
	}
}

func FuzzScenario(f *testing.F) {
	files := sandbox(f)
	f.Add(files["everything.yaml"].Data)
	f.Add([]byte(head + "install: [config]\nsteps: [&a {apply: config/w.yaml}, {<<: *a, optional: yes}]"))
	f.Add([]byte(`{"apiVersion": "reconsim/v1", "kind": "Scenario", "metadata": {"name": "s"}, "steps": [{"wait": "1s"}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		l := newLoader()
		all, err := l.finish(l.parse(place{files, "fuzzed.yaml"}, data, false))
		if (err == nil) == (len(all) == 0) {
			t.Fatalf("%d scenarios and the error %v", len(all), err)
		}
		for _, s := range all {
			if _, err := json.Marshal(s); err != nil {
				t.Fatal(err)
			}
			for _, step := range s.Steps {
				if step.String() == "" {
					t.Fatalf("a step without a verb: %+v", step)
				}
			}
		}
	})
}

func FuzzReplay(f *testing.F) {
	files := sandbox(f)
	s := mustLoad(f, "testdata/everything.yaml")[0]
	saved, err := (&Replay{Scenario: s, Departures: s.Script, Violation: *s.Expect}).encode("testdata")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(saved)
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := parseReplay(place{files, "r.yaml"}, data)
		if (err == nil) == (r == nil) {
			t.Fatalf("the replay %v and the error %v", r, err)
		}
		if r == nil {
			return
		}
		if _, err := json.Marshal(r); err != nil || r.Scenario == nil || r.Violation.Violation == "" {
			t.Fatalf("an incomplete replay: %+v, %v", r, err)
		}
	})
}
