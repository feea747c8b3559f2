// Package cli is the reconsim command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/reconsim/reconsim/internal/cli/reference"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/internal/search/variables"
	"github.com/reconsim/reconsim/internal/search/worker"
)

// status is an exit status. As an error it ends a command that has said all there
// is to say; any other error is printed, and counts as bad input.
type status int

const (
	asExpected status = iota
	unexpected
	badInput
	noVerdict
)

func (s status) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// and returns the status of two results together: a failure outweighs a lack of verdict.
func (s status) and(other status) status {
	if s == asExpected || other == unexpected {
		return other
	}
	return s
}

func statusOf(r *search.Result) status {
	switch {
	case r.Verdict == search.Inconclusive:
		return noVerdict
	case r.AsExpected():
		return asExpected
	default:
		return unexpected
	}
}

// Main runs the command and returns its exit status.
func Main(args []string, stdout, stderr io.Writer) int {
	err := variables.Check()
	switch {
	case err != nil:
	case os.Getenv(worker.Variable) != "":
		err = worker.Serve(reference.Subject())
	default:
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		root := rootCommand()
		root.SetArgs(args)
		root.SetOut(stdout)
		root.SetErr(stderr)
		err = root.ExecuteContext(ctx)
	}
	exit := asExpected
	if err != nil && !errors.As(err, &exit) {
		fmt.Fprintln(stderr, err)
		exit = badInput
	}
	return int(exit)
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "reconsim",
		Short: "Deterministic simulation of Kubernetes operators",
		Long: "reconsim runs an operator against a simulated API server and simulated remote backends, explores\n" +
			"seeded orders and faults, and explains the runs that break a property.\n\n" +
			"Exit status: 0 every scenario did as it expects, 1 one did not, 2 bad input, 3 no verdict.",
		SilenceUsage: true, SilenceErrors: true,
	}
	root.AddCommand(
		checkCommand(),
		testCommand(),
		runCommand(),
		huntCommand(),
		mergeCommand(),
		replayCommand(),
		confirmCommand(),
		serveCommand(),
		initCommand(),
		listCommand(),
		validateCommand(),
		schemaCommand(),
		versionCommand(),
	)
	return root
}
