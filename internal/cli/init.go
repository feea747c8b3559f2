package cli

import (
	"fmt"
	"io"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/reconsim/reconsim/internal/project"
)

func initCommand() *cobra.Command {
	options := project.Options{Dir: "."}
	cmd := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Save what check works out as a scenario and a Go test",
		Long: "init finds the operator's main package, manifests and samples, and writes them down as\n" +
			"test/sim/testdata/lifecycle.yaml, with test/sim/sim_test.go to run it. The test imports only the\n" +
			"standard library, so go.mod does not change. init overwrites nothing.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				options.Dir = args[0]
			}
			found, err := project.Read(cmd.Context(), options)
			if err != nil {
				return err
			}
			return saveProject(cmd.OutOrStdout(), found)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Main, "main", "", "the operator's main `package`, in place of the one that would be found")
	flags.StringArrayVar(&options.Manifests, "manifests", nil, "a `path` that installs the operator: a file, a folder, a kustomization or a chart; may repeat")
	flags.StringArrayVar(&options.Samples, "samples", nil, "a `path` with objects for the operator to reconcile; may repeat")
	return cmd
}

func saveProject(out io.Writer, found *project.Project) error {
	own := version
	if info, ok := debug.ReadBuildInfo(); ok && own == "" {
		own = info.Main.Version
	}
	saved, err := found.Save(own)
	if len(saved.Written) > 0 {
		fmt.Fprintln(out, found.Describe())
	}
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
