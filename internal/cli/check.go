package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reconsim/reconsim/internal/output/explain"
	"github.com/reconsim/reconsim/internal/output/usercache"
	"github.com/reconsim/reconsim/internal/project"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/internal/search/hunt"
	"github.com/reconsim/reconsim/internal/search/trial"
	"github.com/reconsim/reconsim/scenarios"
)

// programShrink is longer than the usual time for shrinking, as a program's runs are.
const programShrink = 15 * time.Second

type checkFlags struct {
	huntFlags
	project project.Options
}

func checkCommand() *cobra.Command {
	var f checkFlags
	cmd := &cobra.Command{
		Use:   "check [DIR]",
		Short: "Find the operator in a repository, and test it from its own main package",
		Long: "check finds the operator's main package, manifests and samples, builds it unchanged, and explores seeded\n" +
			"orders and faults for a minute. It goes on after a finding, and writes nothing into the repository.\n" +
			"The first build takes some minutes.",
		Example: "  reconsim check\n  reconsim check --from v1.4.0 --for 10m --report out",
		Args:    cobra.MaximumNArgs(1),
		RunE:    f.run,
	}
	addProjectFlags(cmd, &f.project)
	cmd.Flags().StringVar(&f.project.From, "from", "", "also start on this git `revision`, and upgrade to the working tree")
	f.addWorkersFlag(cmd)
	f.addSearchFlags(cmd, programShrink, "the scenarios and replay files of findings, in reconsim/check in the user's cache folder")
	return cmd
}

func addProjectFlags(cmd *cobra.Command, options *project.Options) {
	flags := cmd.Flags()
	flags.StringVar(&options.Main, "main", "", "the operator's main `package`, in place of the one that would be found")
	flags.StringArrayVar(&options.Manifests, "manifests", nil, "a `path` that installs the operator: a file, a folder, a kustomization or a chart; may repeat")
	flags.StringArrayVar(&options.Samples, "samples", nil, "a `path` with objects for the operator to reconcile; may repeat")
	flags.StringVar(&options.With, "with", "", "a YAML `file` with the remotes, samples, arguments and variables that the operator needs")
}

func readProject(ctx context.Context, options project.Options, args []string) (*project.Project, error) {
	if options.Dir = "."; len(args) > 0 {
		options.Dir = args[0]
	}
	return project.Read(ctx, options)
}

func (f *checkFlags) run(cmd *cobra.Command, args []string) error {
	if err := f.check(cmd); err != nil {
		return err
	}
	ctx := cmd.Context()
	found, err := readProject(ctx, f.project, args)
	if err != nil {
		return interrupted(cmd, err)
	}
	folder, err := f.checkFolder()
	if err != nil {
		return err
	}
	var results []*hunt.Result
	defer func() {
		if !folder.Report && !slices.ContainsFunc(results, func(r *hunt.Result) bool { return len(r.Findings)+len(r.Warnings) > 0 }) {
			_ = os.RemoveAll(folder.Dir) // A later check removes what is left.
		}
	}()
	defer f.close()
	tried, err := f.try(ctx, found, folder.Dir, cmd.ErrOrStderr())
	if err != nil {
		return interrupted(cmd, err)
	}
	var tasks []hunt.Task
	for _, t := range tried {
		tasks = append(tasks, hunt.Task{Scenario: t.Scenario, Executors: f.harnesses[0].pool.Executors, Useless: t.Useless, Once: t.Once})
	}
	f.options.ShrinkLast, f.checked = true, append(args, ".")[0]
	if results, err = f.hunt(cmd, tasks, folder); results == nil {
		return err
	}
	for _, r := range results {
		r.ListRootCauses()
	}
	if err := errors.Join(err, f.write(cmd, results)); err != nil {
		return err
	}
	if needs := tried[0].Needs.String(); needs != "" && f.json {
		fmt.Fprint(cmd.ErrOrStderr(), needs)
	} else if needs != "" {
		fmt.Fprint(cmd.OutOrStdout(), needs)
	} else if !f.json && ctx.Err() == nil && slices.ContainsFunc(results, func(r *hunt.Result) bool { return r.Verdict == search.Inconclusive }) {
		fmt.Fprintln(cmd.OutOrStdout(), "\nTo give the operator arguments, variables or remotes, write them in a file under `args`, `env` and\n"+
			"`remotes`, and name it with --with.")
	}
	return statusOfHunt(results)
}

// try builds a project's operator, tries it, and says what it has found.
func (t *target) try(ctx context.Context, found *project.Project, dir string, out io.Writer) ([]trial.Result, error) {
	if err := t.open(ctx); err != nil {
		return nil, err
	}
	before := strings.Split(strings.TrimSpace(found.Describe()), "\n")
	fmt.Fprintln(out, strings.Join(before, "\n"))
	tried, err := trial.Run(ctx, t.harnesses[0].pool, found, dir)
	t.progress.Clear()
	if problem, ok := errors.AsType[*scenarios.Error](err); ok && strings.HasPrefix(problem.Cause, search.CannotBuild) {
		err = errors.New(problem.Cause + "\nif the operator is another package, name it with --main")
	}
	if err != nil {
		return nil, err
	}
	if after := strings.Split(strings.TrimSpace(found.Describe()), "\n"); !slices.Equal(before, after) {
		fmt.Fprintf(out, "\nAfter a trial run:\n%s\n", strings.Join(news(before, after), "\n"))
	}
	fmt.Fprintln(out)
	for _, result := range tried {
		for _, note := range result.Notes {
			fmt.Fprintln(out, explain.Plain(fmt.Sprintf("%s, in the plain order: %s", result.Scenario.Name, note)))
		}
	}
	return tried, nil
}

// news returns the sections of a description that have changed. A section goes on for as
// long as its lines are indented.
func news(before, after []string) (lines []string) {
	for len(after) > 0 {
		end := 1
		for end < len(after) && strings.HasPrefix(after[end], " ") {
			end++
		}
		if slices.ContainsFunc(after[:end], func(line string) bool { return !slices.Contains(before, line) }) {
			lines = append(lines, after[:end]...)
		}
		after = after[end:]
	}
	return lines
}

// interrupted replaces an error that Ctrl-C has caused.
func interrupted(cmd *cobra.Command, err error) error {
	if cmd.Context().Err() == nil {
		return err
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "interrupted before the first run")
	return noVerdict
}

// checkFolder returns where the scenarios and the findings go.
func (f *checkFlags) checkFolder() (hunt.Folder, error) {
	if f.report != "" {
		return hunt.Folder{Dir: f.report, Report: true}, nil
	}
	all, err := usercache.Folder("check")
	if err != nil {
		return hunt.Folder{}, fmt.Errorf("%w; name a folder with --report", err)
	}
	dir, err := os.MkdirTemp(all, "")
	return hunt.Folder{Dir: dir}, err
}
