package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/output/explain"
	"github.com/reconsim/reconsim/scenarios"
)

func listCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list [SCENARIO...]",
		Short: "List the catalogue, or the scenarios in files and folders",
		RunE: func(cmd *cobra.Command, refs []string) error {
			load := scenarios.Catalog
			if len(refs) > 0 {
				load = func() ([]*scenarios.Scenario, error) { return scenarios.Load(refs...) }
			}
			all, err := load()
			if err != nil {
				return err
			}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "SCENARIO\tEXPECTS\tABOUT")
			for _, s := range all {
				expects := "pass"
				if s.Expect != nil {
					expects = s.Expect.Violation
				}
				fmt.Fprintf(table, "%s\t%s\t%s\n", s.Name, expects, objects.Shorten(strings.Join(strings.Fields(s.Description), " "), 80))
			}
			return table.Flush()
		},
	}
}

func validateCommand() *cobra.Command {
	var t target
	cmd := &cobra.Command{
		Use:   "validate [SCENARIO...]",
		Short: "Check scenarios, and their objects against the CRDs, without running them",
		RunE: func(cmd *cobra.Command, refs []string) error {
			defer t.close()
			if err := t.open(cmd.Context()); err != nil {
				return err
			}
			tasks, err := t.tasks(cmd.Context(), refs, true)
			if err != nil {
				return err
			}
			for _, checked := range tasks {
				s := checked.scenario
				fmt.Fprintf(cmd.OutOrStdout(), "ok  %s  %s, %d installed, %d given\n", s.Name, explain.Count(len(s.Steps), "step"), len(s.Install), len(s.Given))
			}
			return nil
		},
	}
	t.addFlags(cmd)
	return cmd
}

// version is set by the linker in a release archive.
var version string

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			own, controllerRuntime := version, "unknown"
			if info, ok := debug.ReadBuildInfo(); ok {
				if own == "" {
					own = info.Main.Version
				}
				for _, dependency := range info.Deps {
					if dependency.Path == "sigs.k8s.io/controller-runtime" {
						controllerRuntime = dependency.Version
					}
				}
			}
			fmt.Fprintf(cmd.OutOrStdout(), "reconsim %s (controller-runtime %s, %s)\n", own, controllerRuntime, runtime.Version())
		},
	}
}
