package suite

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Flags are the words after "--", sorted into those for the build and those for the binary.
type Flags struct {
	// Args are the binary's, with "test." before the names that go test would give it.
	Args []string
	// Tags, CoverMode, CoverPackages and CoverProfile are as go test has them.
	Tags, CoverMode, CoverPackages, CoverProfile string
	Cover, Verbose                               bool
}

// The flags of package testing that go test knows by their short names.
var (
	testValues   = []string{"run", "skip", "count", "timeout", "parallel", "shuffle", "cpu", "list"}
	testSwitches = []string{"v", "short", "failfast", "fullpath"}
)

const ginkgoFocus = "ginkgo.focus"

// ParseFlags adds words to f. One that it does not know goes to the binary as it is.
func (f *Flags) ParseFlags(words []string) error {
	own := map[string]*string{"tags": &f.Tags, "covermode": &f.CoverMode, "coverpkg": &f.CoverPackages, "coverprofile": &f.CoverProfile}
	for i := 0; i < len(words); i++ {
		word := words[i]
		if !strings.HasPrefix(word, "-") {
			f.Args = append(f.Args, word)
			continue
		}
		name, value, valued := strings.Cut(strings.TrimLeft(word, "-"), "=")
		short := strings.TrimPrefix(name, "test.")
		if !valued && (own[short] != nil || slices.Contains(testValues, short) || name == ginkgoFocus) {
			if i++; i == len(words) {
				return fmt.Errorf("%s needs a value", word)
			}
			value, valued = words[i], true
		}
		suffix, on := "", value != "false"
		if valued {
			suffix = "=" + value
		}
		switch f.Verbose = f.Verbose || (on && slices.Contains([]string{"v", "ginkgo.v", "ginkgo.vv"}, short)); {
		case own[short] != nil:
			*own[short] = value
		case name == "cover":
			f.Cover = on
		case name == "args":
			f.Args = append(f.Args, words[i+1:]...)
			return nil
		case name == "race":
			return fmt.Errorf("%s is not supported: the race detector needs cgo and threads", word)
		case short == "list", short == "bench", short == "fuzz":
			return fmt.Errorf("%s is not supported: reconsim test only runs tests", word)
		case slices.Contains(testValues, short), slices.Contains(testSwitches, short):
			f.Args = append(f.Args, "-test."+short+suffix)
		default:
			f.Args = append(f.Args, "-"+name+suffix)
		}
	}
	return nil
}

// cover returns the go command's flags for coverage, or nil if none is wanted.
func (f *Flags) cover() []string {
	if !f.Cover && cmp.Or(f.CoverMode, f.CoverPackages, f.CoverProfile) == "" {
		return nil
	}
	flags := []string{"-covermode=" + cmp.Or(f.CoverMode, "set")}
	if f.CoverPackages != "" {
		flags = append(flags, "-coverpkg="+f.CoverPackages)
	}
	return flags
}
