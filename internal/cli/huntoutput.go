package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/reconsim/reconsim/internal/output/baseline"
	"github.com/reconsim/reconsim/internal/output/explain"
	"github.com/reconsim/reconsim/internal/output/sarif"
	"github.com/reconsim/reconsim/internal/search/hunt"
)

// huntOutput is how check, hunt and merge give their results.
type huntOutput struct {
	json, update           bool
	junit, sarif, baseline string

	known *baseline.File
	// checked is the folder whose scenarios check has generated, or is empty.
	checked string
}

func (o *huntOutput) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&o.json, "json", false, "print one line of JSON for each scenario")
	flags.StringVar(&o.junit, "junit", "", "also write the results to this `file` as JUnit XML")
	flags.StringVar(&o.sarif, "sarif", "", "also write the findings to this `file` as SARIF, for code scanning")
	flags.StringVar(&o.baseline, "baseline", "", "fail only on findings that this `file` does not list")
	flags.BoolVar(&o.update, "update-baseline", false, "add the new findings to the file of --baseline, which need not exist")
}

func (o *huntOutput) readBaseline() (err error) {
	if o.baseline != "" {
		o.known, err = baseline.Read(o.baseline, o.update)
	} else if o.update {
		err = errors.New("--update-baseline needs --baseline FILE")
	}
	return err
}

// compare holds results against the baseline, if there is one.
func (o *huntOutput) compare(cmd *cobra.Command, results []*hunt.Result) (err error) {
	if o.known == nil {
		return nil
	}
	if o.update {
		var added int
		if added, err = o.known.Add(hunt.Failures(results)); err == nil {
			cmd.PrintErrf("added %s to %s\n", explain.Count(added, "finding"), o.baseline)
		}
	}
	for _, e := range hunt.Compare(results, o.known) {
		cmd.PrintErrf("note: %s:%d: this %s finding was not seen; if it is fixed, remove it\n", o.baseline, e.Line, explain.Plain(e.Property))
	}
	return err
}

// write starts with the files: Ctrl-C may have ended the reader of a pipe, and a write
// to that ends this process.
func (o *huntOutput) write(cmd *cobra.Command, results []*hunt.Result) error {
	err, show := o.writeFiles(results), hunt.WriteText
	if o.json {
		show = hunt.WriteJSON
	}
	err = errors.Join(err, show(cmd.OutOrStdout(), results))
	if os.Getenv("GITHUB_ACTIONS") != "" {
		// The runner reads commands from both streams, and standard output may be JSON.
		hunt.Annotate(cmd.ErrOrStderr(), results, os.Getenv("GITHUB_WORKSPACE"))
	}
	return err
}

func (o *huntOutput) writeFiles(results []*hunt.Result) error {
	return errors.Join(
		writeFor("--junit", o.junit, func(w io.Writer) error { return hunt.WriteJUnit(w, results) }),
		writeFor("--sarif", o.sarif, func(w io.Writer) error {
			log := hunt.SARIF(results, sarif.OpenSource(o.checked), o.checked != "")
			log.Version, log.Compared = version, o.known != nil
			return sarif.Write(w, log)
		}),
	)
}

// writeFor writes the file that a flag names, if any. It may be a pipe or a device.
func writeFor(flag, path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	var content bytes.Buffer
	err := errors.Join(write(&content), os.MkdirAll(filepath.Dir(path), 0o755)) //nolint:gosec // A report is for others to read.
	if err == nil {
		err = os.WriteFile(path, content.Bytes(), 0o644) //nolint:gosec // As above.
	}
	if err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	return nil
}
