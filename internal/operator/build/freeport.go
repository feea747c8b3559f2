package build

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

var (
	listenTCP = regexp.MustCompile(`(:= net\.Listen)TCP\(("tcp[46]?"), (\w+)\)`)
	// onlyTCP is what a net.Listener would not do.
	onlyTCP = regexp.MustCompile(`TCPListener|AcceptTCP|SetDeadline|SyscallConn|\.File\(\)`)
)

// freePorts returns the flags that have test files call net.Listen in place of
// net.ListenTCP, which is the usual way to find a free port, and needs a real socket.
func (b *builder) freePorts(packages []goPackage) ([]string, error) {
	var overlay struct{ Replace map[string]string }
	overlay.Replace = map[string]string{}
	for _, p := range packages {
		for _, name := range p.GoFiles {
			if !strings.HasSuffix(name, "_test.go") {
				continue
			}
			path := filepath.Join(p.Dir, name)
			text, err := os.ReadFile(path)
			if err == nil && overlay.Replace[path] == "" && listenTCP.Match(text) && !onlyTCP.Match(text) {
				overlay.Replace[path] = filepath.Join(b.temp, "overlay-"+strconv.Itoa(len(overlay.Replace)))
				text = append([]byte("//line "+path+":1\n"), listenTCP.ReplaceAll(text, []byte("$1($2, $3.String())"))...)
				err = os.WriteFile(overlay.Replace[path], text, 0o600)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	text, _ := json.Marshal(overlay) // Strings always encode.
	file := filepath.Join(b.temp, "overlay.json")
	return []string{"-overlay=" + file}, os.WriteFile(file, text, 0o600)
}
