package cli

import (
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/reconsim/reconsim/internal/output/explain"
	"github.com/reconsim/reconsim/internal/project"
)

func initCommand() *cobra.Command {
	var options project.Options
	var t target
	cmd := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Save what check works out as a scenario and a Go test",
		Long: "init finds the operator's main package, manifests and samples, tries them as check does, and writes\n" +
			"test/sim/testdata/lifecycle.yaml, with test/sim/sim_test.go to run it. The test imports only the\n" +
			"standard library, so go.mod does not change. init overwrites nothing.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			found, err := readProject(cmd.Context(), options, args)
			if err == nil {
				err = t.tryOnce(cmd, found)
			}
			if err != nil {
				return interrupted(cmd, err)
			}
			return saveProject(cmd.OutOrStdout(), found)
		},
	}
	addProjectFlags(cmd, &options)
	return cmd
}

// tryOnce completes a project by trial runs, and keeps nothing else of them.
func (t *target) tryOnce(cmd *cobra.Command, found *project.Project) error {
	dir, err := os.MkdirTemp("", "reconsim-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }() // A leftover in the temporary folder does no harm.
	defer t.close()
	t.workers, t.stderr = 1, cmd.ErrOrStderr
	tried, err := t.try(cmd.Context(), found, dir, cmd.OutOrStdout())
	for _, result := range tried {
		if result.Useless != "" {
			fmt.Fprintf(cmd.OutOrStdout(), "The scenario needs editing before it can give a verdict: %s\n", explain.Plain(result.Useless))
		}
	}
	if len(tried) > 0 {
		fmt.Fprint(cmd.OutOrStdout(), tried[0].Needs)
	}
	return err
}

func saveProject(out io.Writer, found *project.Project) error {
	own := version
	if info, ok := debug.ReadBuildInfo(); ok && own == "" {
		own = info.Main.Version
	}
	saved, err := found.Save(own)
	for _, path := range saved.Written {
		fmt.Fprintf(out, "wrote %s\n", path)
	}
	for _, path := range saved.Kept {
		fmt.Fprintf(out, "kept %s, which already exists\n", path)
	}
	if err == nil {
		fmt.Fprintf(out, "\nNext, in the operator's module:\n  go test ./test/sim\n")
	}
	return err
}
