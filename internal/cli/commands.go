package cli

import "github.com/spf13/cobra"

// Commands returns the subcommands, for a check of their flags.
func Commands() []*cobra.Command { return rootCommand().Commands() }
