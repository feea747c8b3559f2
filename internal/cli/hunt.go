package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/reconsim/reconsim/internal/output/artifact"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/internal/search/hunt"
)

// defaultHunt is how long a hunt lasts that is given no bound.
const defaultHunt = time.Minute

type huntFlags struct {
	target
	huntOutput
	options       hunt.Options
	shard, report string
}

func huntCommand() *cobra.Command {
	var f huntFlags
	cmd := &cobra.Command{
		Use:   "hunt [SCENARIO...]",
		Short: "Run as many seeds as fit in a given time, and group the failures by cause",
		Long: "Share the time among the scenarios, on every core, and go on after a failure. Each new cause is saved at\n" +
			"once as a replay file and then shrunk. Ctrl-C ends the hunt and still writes its results.\n" +
			"With no scenario, hunt in the whole catalogue, or with --pkg in the scenarios of the package's tests.",
		Example: "  reconsim hunt webhook-denial --for 10s\n" +
			"  reconsim hunt --pkg ./test/sim --for 20m --shard 0/4 --json > shard-0.json",
		RunE: f.run,
	}
	f.target.addFlags(cmd)
	f.addSearchFlags(cmd, search.ShrinkBudget, "replay files of unexpected findings, in "+artifact.Regressions)
	cmd.Flags().BoolVar(&f.options.Serial, "serial", false, "one reconcile at a time, for operators that hold a mutex across calls")
	return cmd
}

// addSearchFlags adds those that hunt and check share.
func (f *huntFlags) addSearchFlags(cmd *cobra.Command, shrink time.Duration, withoutReport string) {
	f.huntOutput.addFlags(cmd)
	addStrictFlag(cmd, &f.strict)
	flags := cmd.Flags()
	flags.DurationVar(&f.options.For, "for", 0, "start no seed after this long (default 1m, unless --runs is given)")
	flags.IntVar(&f.options.Runs, "runs", 0, "stop at this many seeds of each scenario, in all shards together")
	flags.Int64Var(&f.options.Seed, "seed", 1, "the first seed")
	flags.StringVar(&f.shard, "shard", hunt.Whole.String(), "run every Nth seed, as machine `I/N` of N; I counts from 0")
	flags.StringVar(&f.report, "report", "",
		"write every finding's replay file, HTML timeline and Markdown report, and an index, to this `folder`\n"+
			"(default: "+withoutReport+")")
	flags.DurationVar(&f.options.Shrink, "shrink", shrink, "time allowed for shrinking each finding; 0 saves the seed as it is")
}

func (f *huntFlags) check(cmd *cobra.Command) error {
	o, given := &f.options, cmd.Flags().Changed
	if err := o.Shard.UnmarshalText([]byte(f.shard)); err != nil {
		return fmt.Errorf("--shard: %w", err)
	}
	switch {
	case given("for") && o.For <= 0:
		return errors.New("--for must be more than 0")
	case given("runs") && o.Runs < 1:
		return errors.New("--runs must be at least 1")
	case given("runs") && o.Runs < o.Shard.Count:
		return fmt.Errorf("--runs counts the seeds of all shards together, so %d shards need at least %[1]d", o.Shard.Count)
	case o.Seed < 1:
		return errors.New("--seed must be at least 1; seed 0, the plain order, is part of every hunt")
	case o.Shrink < 0:
		return errors.New("--shrink must not be negative")
	case !given("for") && !given("runs"):
		o.For = defaultHunt
	}
	return f.readBaseline()
}

func (f *huntFlags) run(cmd *cobra.Command, refs []string) error {
	if err := f.check(cmd); err != nil {
		return err
	}
	ctx := cmd.Context()
	defer f.close()
	tasks, folder, err := f.prepare(ctx, refs)
	if err = errors.Join(err, ctx.Err()); err != nil {
		return interrupted(cmd, err)
	}
	results, err := f.hunt(cmd, tasks, folder)
	if results == nil {
		return err
	}
	if err := errors.Join(err, f.write(cmd, results)); err != nil {
		return err
	}
	return statusOfHunt(results)
}

func (f *huntFlags) hunt(cmd *cobra.Command, tasks []hunt.Task, folder hunt.Folder) ([]*hunt.Result, error) {
	for i, t := range tasks {
		if f.strict && !t.Scenario.Strict {
			strict := *t.Scenario // A worker would not notice a change to one that it has been sent.
			strict.Strict, tasks[i].Scenario = true, &strict
		}
	}
	// A path that cannot be written should show now, and not after hours. And if this
	// process is killed, what it leaves must not read as a pass.
	unfinished := hunt.Unfinished(tasks, f.options)
	if err := errors.Join(f.writeFiles(unfinished), folder.WriteIndex(unfinished)); err != nil {
		return nil, err
	}
	folder.Flags = f.words()
	f.options.Store, f.options.Repeat = folder, f.repeat
	f.options.Found = func(scenario string, found hunt.Finding) { f.progress.Say(found.Announcement(scenario)) }
	h := hunt.New(tasks, f.options)
	stop := f.progress.Follow(h.Status)
	results, err := h.Run(cmd.Context())
	stop()
	folder.RepeatGuided(results)
	return results, errors.Join(err, f.compare(cmd, results), folder.WriteIndex(results))
}

func (f *huntFlags) prepare(ctx context.Context, refs []string) ([]hunt.Task, hunt.Folder, error) {
	if err := f.open(ctx); err != nil {
		return nil, hunt.Folder{}, err
	}
	loaded, err := f.tasks(ctx, refs, false)
	if err != nil {
		return nil, hunt.Folder{}, err
	}
	if len(loaded) == 0 {
		return nil, hunt.Folder{}, errors.New("there is no scenario to hunt in")
	}
	var tasks []hunt.Task
	for _, t := range loaded {
		tasks = append(tasks, hunt.Task{Scenario: t.scenario, Executors: t.pool.Executors})
	}
	folder, err := f.folder(ctx)
	return tasks, folder, err
}

// folder returns where findings go. By default that is where go test looks for them.
func (f *huntFlags) folder(ctx context.Context) (hunt.Folder, error) {
	switch {
	case f.report != "":
		return hunt.Folder{Dir: f.report, Report: true}, nil
	case f.pkg == "":
		return hunt.Folder{Dir: artifact.Regressions}, nil
	}
	dir, err := goCommand(ctx, "list", "-f", "{{.Dir}}", "--", f.pkg)
	return hunt.Folder{Dir: filepath.Join(fromHere(dir, "."), artifact.Regressions)}, err
}
