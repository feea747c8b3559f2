package released

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/reconsim/reconsim/internal/cli"
)

// Each line of flags.txt is a command, or one of its flags: name, shorthand, type and default.
func TestFlags(t *testing.T) {
	commands := cli.Commands()
	for line := range strings.Lines(read(t, release+"/flags.txt")) {
		want, words := strings.TrimSpace(line), strings.Fields(line)
		at := slices.IndexFunc(commands, func(c *cobra.Command) bool { return c.Name() == words[0] })
		if at < 0 {
			t.Fatalf("the command %s is gone", words[0])
		}
		if len(words) == 1 {
			continue
		}
		flag := commands[at].Flag(strings.TrimPrefix(words[1], "--"))
		if flag == nil {
			t.Errorf("%s is gone", want)
			continue
		}
		names := words[0] + " --" + flag.Name
		if strings.HasPrefix(words[2], "-") { // A flag that had no shorthand may gain one.
			names += " -" + flag.Shorthand
		}
		if got := fmt.Sprintf("%s %s %q", names, flag.Value.Type(), flag.DefValue); got != want {
			t.Errorf("%s has become %s", want, got)
		}
	}
}
