package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reconsim/reconsim/internal/output/ci"
	"github.com/reconsim/reconsim/internal/output/usercache"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/internal/search/suite"
	"github.com/reconsim/reconsim/scenarios"
)

type testFlags struct {
	huntFlags
	suite  suite.Options
	faults []string
}

func testCommand() *cobra.Command {
	var f testFlags
	cmd := &cobra.Command{
		Use:   "test [PACKAGE...] [-- FLAGS]",
		Short: "Run existing envtest suites under seeds, and find the specs that flake",
		Long: "test builds each package whose tests use envtest, unchanged, and runs them against the simulator for a minute:\n" +
			"seed 0 in the plain order, and other seeds with the delays of a busy machine. It needs no control plane\n" +
			"binaries, and writes nothing into the repository. FLAGS are those of go test and of the test binary.\n" +
			"The first build takes some minutes.",
		Example: "  reconsim test ./...\n  reconsim test ./internal/controller --runs 200 -- -ginkgo.focus=finalizer",
		RunE:    f.run,
	}
	f.addWorkersFlag(cmd)
	f.addSearchFlags(cmd, programShrink, "")
	flags := cmd.Flags()
	flags.BoolVar(&f.suite.Controllers, "controllers", false, "also run the garbage collector, the namespace controller and workloads, which envtest lacks")
	flags.StringSliceVar(&f.faults, "faults", nil, "also let this `list` of faults strike the controllers: "+faultNames()+", or all")
	flags.StringArrayVar(&f.suite.Env, "env", nil, "give the tests a variable, as `NAME` or NAME=VALUE, beside those that their source names; may repeat")
	flags.StringVar(&f.suite.Tags, "tags", "", "build `tags`, as for go test")
	flags.BoolVar(&f.suite.Cover, "cover", false, "report the share of statements that any run reached")
	flags.StringVar(&f.suite.CoverProfile, "coverprofile", "", "write the coverage of all runs to this `file`")
	flags.StringVar(&f.suite.CoverPackages, "coverpkg", "", "the `packages` whose coverage counts, as for go test")
	f.options.Seed, flags.Lookup("seed").DefValue = 0, "0"
	for name, usage := range map[string]string{
		"seed":   "the first seed; 0, the default, is the plain order",
		"runs":   "stop at this many seeds of each package, in all shards together",
		"json":   "print one line of JSON for each package that is not skipped",
		"report": "write each failure's HTML timeline, and an index, to this `folder` (default: reconsim/test in the user's cache folder)",
		"shrink": "time allowed for finding the few delays that each flake needs",
	} {
		flags.Lookup(name).Usage = usage
	}
	return cmd
}

func faultNames() string {
	var names []string
	for _, fault := range suite.Faults {
		names = append(names, string(fault))
	}
	return strings.Join(names, ", ")
}

// read checks the flags, and returns the patterns of packages.
func (f *testFlags) read(cmd *cobra.Command, args []string) (patterns []string, err error) {
	o, seed := &f.suite, f.options.Seed
	if seed < 0 {
		return nil, errors.New("--seed must not be negative")
	}
	f.options.Seed = 1 // Unlike a hunt, this may start at seed 0.
	err = f.check(cmd)
	o.Seed, o.Runs, o.Shard, o.For, o.Shrink, o.Strict = seed, f.options.Runs, f.options.Shard, f.options.For, f.options.Shrink, f.strict
	for _, name := range f.faults {
		if name != "all" && name != "none" && !slices.Contains(suite.Faults, scenarios.Fault(name)) {
			err = errors.Join(err, fmt.Errorf("--faults: %q is not a fault that can strike a test suite; those are %s", name, faultNames()))
		}
	}
	o.Faults = slices.DeleteFunc(slices.Clone(suite.Faults), func(fault scenarios.Fault) bool {
		return !slices.Contains(f.faults, string(fault)) && !slices.Contains(f.faults, "all")
	})
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		args, err = args[:dash], errors.Join(err, o.ParseFlags(args[dash:]))
	}
	if len(args) == 0 {
		args = []string{"./..."}
	}
	return args, err
}

func (f *testFlags) run(cmd *cobra.Command, args []string) error {
	patterns, err := f.read(cmd, args)
	if err != nil {
		return err
	}
	ctx, o := cmd.Context(), &f.suite
	if o.Builds, err = os.MkdirTemp("", "reconsim-"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(o.Builds) }() // A leftover in the temporary folder does no harm.
	defer f.close()
	if err := f.open(ctx); err != nil {
		return err
	}
	o.Executors, o.Progress = f.harnesses[0].pool.Executors, f.progress
	results, err := suite.List(ctx, o, patterns)
	if err != nil {
		return interrupted(cmd, err)
	}
	if o.Pages = f.report; o.Pages == "" {
		all, err := usercache.Folder("test")
		if err != nil {
			return fmt.Errorf("%w; name a folder with --report", err)
		}
		o.Pages = filepath.Join(all, filepath.Base(o.Builds))
	}
	// A path that cannot be written should show now. And if this process is killed, what it
	// leaves must not read as a pass.
	if err := f.writeFiles(results); err != nil {
		return err
	}
	err = suite.Run(ctx, o, results, func(r *suite.Result) {
		_ = f.writeFiles(results) // Ctrl-C may have ended the reader of a pipe. An error comes again below.
		f.print(cmd, r)
	})
	if os.Getenv("GITHUB_ACTIONS") != "" {
		ci.Annotate(cmd.ErrOrStderr(), suite.Annotations(results), os.Getenv("GITHUB_WORKSPACE"))
	}
	if err := errors.Join(err, f.writeFiles(results)); err != nil {
		return err
	}
	return f.conclude(cmd, results)
}

func (f *testFlags) print(cmd *cobra.Command, r *suite.Result) {
	forPeople := cmd.OutOrStdout()
	if f.json {
		forPeople = cmd.ErrOrStderr()
	}
	if fmt.Fprint(forPeople, r.Printed); !f.json || r.Skipped != "" || r.Invalid {
		suite.WriteText(forPeople, r)
	}
	if f.json && r.Skipped == "" {
		printJSON(cmd, r)
	}
}

func printJSON(cmd *cobra.Command, r *suite.Result) {
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(r) // It has nothing that cannot be encoded, and a broken pipe ends the process.
}

func (f *testFlags) writeFiles(results []*suite.Result) (err error) {
	write := func(flag, path string, content []byte) {
		if path == "" {
			return
		}
		if problem := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o644)); problem != nil { //nolint:gosec // A report is for others to read.
			err = errors.Join(err, fmt.Errorf("%s: %w", flag, problem))
		}
	}
	var junit, coverage bytes.Buffer
	err = suite.WriteJUnit(&junit, results)
	suite.WriteCoverage(&coverage, cmp.Or(f.suite.CoverMode, "set"), results)
	write("--junit", f.junit, junit.Bytes())
	write("--coverprofile", f.suite.CoverProfile, coverage.Bytes())
	if f.report != "" {
		err = errors.Join(err, suite.WriteIndex(f.report, results))
	}
	return err
}

// conclude returns the exit status. To have skipped everything is no pass.
func (f *testFlags) conclude(cmd *cobra.Command, results []*suite.Result) status {
	exit, tested := asExpected, false
	for _, r := range results {
		switch tested = tested || r.Skipped == ""; {
		case r.Invalid:
			return badInput
		case r.Verdict == search.Fail:
			exit = exit.and(unexpected)
		case r.Verdict == search.Inconclusive && r.Skipped == "":
			exit = exit.and(noVerdict)
		}
	}
	if tested {
		return exit
	}
	for _, r := range results {
		if r.Reasons = []string{r.Skipped}; f.json {
			printJSON(cmd, r)
		}
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "no verdict: no test ran against an envtest.Environment")
	return noVerdict
}
