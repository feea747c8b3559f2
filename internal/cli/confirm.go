package cli

import (
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/reconsim/reconsim/internal/cluster/realcluster"
	"github.com/reconsim/reconsim/internal/search/confirm"
)

type confirmFlags struct {
	replayFile
	json bool
}

func confirmCommand() *cobra.Command {
	var f confirmFlags
	cmd := &cobra.Command{
		Use:   "confirm FILE",
		Short: "Play a saved failure on a real control plane",
		Long: "Play a saved failure against a real kube-apiserver and kube-controller-manager, which are started\n" +
			"on loopback from the binaries in $" + realcluster.AssetsVariable + ". Your kubeconfig is never used.\n" +
			"The exit status is 1 if the failure is confirmed, 0 if it is not reproduced, and 3 if the file\n" +
			"cannot be played there.",
		Example: "  reconsim confirm testdata/reconsim/widgets-terminates-3fa2c1.yaml --pkg .",
		Args:    cobra.ExactArgs(1),
		RunE:    f.run,
	}
	f.addFlags(cmd)
	addStrictFlag(cmd, &f.strict)
	cmd.Flags().BoolVar(&f.json, "json", false, "print the result as one line of JSON")
	return cmd
}

func (f *confirmFlags) run(cmd *cobra.Command, args []string) error {
	defer f.close()
	file, pool, err := f.load(cmd, args[0])
	if err != nil {
		return err
	}
	// The servers are in process groups of their own, and would outlive a closed terminal.
	ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGHUP)
	defer stop()
	result := confirm.Run(ctx, pool.Executors[0], file, "")
	if !f.json {
		result.Explain(cmd.OutOrStdout())
	} else if _, err := cmd.OutOrStdout().Write(result.JSON()); err != nil {
		return err
	}
	if result.Violation.Warning && !file.Scenario.Strict {
		return asExpected
	}
	return map[confirm.Verdict]status{confirm.Confirmed: unexpected, confirm.NotReproduced: asExpected, confirm.NotApplicable: noVerdict}[result.Verdict]
}
