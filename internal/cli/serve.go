package cli

import (
	"github.com/spf13/cobra"

	"github.com/reconsim/reconsim/internal/serve"
)

func serveCommand() *cobra.Command {
	var options serve.Options
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the simulated API server on loopback",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options.Out = cmd.OutOrStdout()
			return serve.Run(cmd.Context(), options)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Addr, "addr", "127.0.0.1:8001", "the loopback `host:port` to listen on")
	flags.StringVar(&options.Kubeconfig, "kubeconfig", "", "write a kubeconfig for the server to this `file`")
	flags.BoolVar(&options.Workloads, "workloads", false, "bring Deployments, StatefulSets, Jobs and Pods to ready")
	return cmd
}
