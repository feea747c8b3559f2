package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/reconsim/reconsim/internal/project/scaffold"
)

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a test and a first scenario for a kubebuilder project",
		Long: "init reads PROJECT, config/ and the main package of a kubebuilder or operator-sdk project, and\n" +
			"writes test/sim/sim_test.go and a scenario that explores the samples. It overwrites nothing.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := "."
			if len(args) > 0 {
				dir = args[0]
			}
			report, err := scaffold.Init(dir)
			if err != nil {
				return err
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), report)
			return err
		},
	}
}
