package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reconsim/reconsim/internal/cluster/serve"
)

type serveFlags struct {
	replayFile
	options serve.Options
	at      string
}

func serveCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "Serve the simulated API server on loopback",
		Long:    "Serve an empty cluster, or with --at the cluster of a saved failure as it stood after one step, read-only.",
		Example: "  reconsim serve --kubeconfig kubeconfig\n  reconsim serve --kubeconfig kubeconfig --at out/widgets-terminates-3fa2c1.yaml:last --pkg .",
		Args:    cobra.NoArgs,
		RunE:    f.run,
	}
	f.addFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.options.Addr, "addr", serve.DefaultAddr, "the loopback `host:port` to listen on")
	flags.StringVar(&f.options.Kubeconfig, "kubeconfig", "", "write a kubeconfig for the server to this `file`")
	flags.BoolVar(&f.options.Workloads, "workloads", false, "run Deployments, StatefulSets, DaemonSets and Jobs down to their Pods, on three Nodes")
	flags.StringVar(&f.at, "at", "", "serve a replay file's cluster as it stood at `file:step`; the step is a number, or last")
	cmd.MarkFlagsMutuallyExclusive("at", "workloads")
	return cmd
}

func (f *serveFlags) run(cmd *cobra.Command, _ []string) error {
	f.options.Out = cmd.OutOrStdout()
	if cmd.Flags().Changed("at") {
		if err := f.takeSnapshot(cmd); err != nil {
			return err
		}
		return serve.Run(cmd.Context(), f.options)
	}
	for _, name := range []string{"pkg", "test", "operator", "in-process", "workers"} {
		if cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s needs --at", name)
		}
	}
	return serve.Run(cmd.Context(), f.options)
}

func (f *serveFlags) takeSnapshot(cmd *cobra.Command) error {
	colon := strings.LastIndex(f.at, ":")
	if colon < 1 {
		return fmt.Errorf("--at %q: want FILE:STEP, such as failure.yaml:40 or failure.yaml:last", f.at)
	}
	path := f.at[:colon]
	m, err := f.playTo(cmd, path, f.at[colon+1:])
	if err != nil {
		return err
	}
	if m.died {
		cmd.PrintErrf("NO VERDICT  %s: the run takes its process down, so its objects are lost\n", path)
		return noVerdict
	}
	s := m.trace.Steps[m.step]
	cmd.PrintErrf("read-only, after step %d of %d: %q by %s\n", m.step, m.trace.Last(), s.Action, s.Actor)
	f.options.Snapshot = m.trace.Objects(m.step)
	return nil
}
