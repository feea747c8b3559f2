package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/reconsim/reconsim/internal/search/hunt"
)

func mergeCommand() *cobra.Command {
	var output huntOutput
	var strict bool
	cmd := &cobra.Command{
		Use:   "merge FILE...",
		Short: "Join the results of a hunt's shards",
		Long: "Read what `reconsim hunt --shard I/N --json` printed on each machine, and report it as one hunt.\n" +
			"A missing shard is no verdict. A repeated shard, or one of another hunt, is bad input.",
		Example: "  reconsim merge shard-*.json --junit hunt.xml",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			results, err := hunt.Merge(paths)
			if err = errors.Join(err, output.readBaseline()); err != nil {
				return err
			}
			for _, r := range results {
				if strict {
					r.Strict()
				}
			}
			if err := errors.Join(output.compare(cmd, results), output.write(cmd, results)); err != nil {
				return err
			}
			return statusOfHunt(results)
		},
	}
	output.addFlags(cmd)
	addStrictFlag(cmd, &strict)
	return cmd
}

func statusOfHunt(results []*hunt.Result) status {
	exit := asExpected
	for _, r := range results {
		switch r.Trouble() {
		case hunt.None:
		case hunt.Unexpected:
			exit = exit.and(unexpected)
		case hunt.NoVerdict:
			exit = exit.and(noVerdict)
		}
	}
	return exit
}
