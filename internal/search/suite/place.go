package suite

import (
	"path/filepath"
	"strconv"
	"strings"

	"github.com/reconsim/reconsim/internal/output/ci"
	"github.com/reconsim/reconsim/internal/play/specs"
)

// locate returns where a spec failed or, if that is outside the repository, where it is declared.
func (r *Result) locate(spec *specs.Spec) (file string, line int) {
	if file, line = r.place(spec.Site); file == "" {
		return r.place(spec.Place)
	}
	return file, line
}

// place turns "file:line" into a path from the top of the repository, or into nothing.
// Package testing leaves the folder out.
func (r *Result) place(site string) (file string, line int) {
	at := strings.LastIndex(site, ":")
	if at < 0 {
		return "", 0
	}
	if file = site[:at]; !filepath.IsAbs(file) {
		file = filepath.Join(r.pkg.Dir, file)
	}
	file, inside := ci.Within(r.repository, file)
	if line, err := strconv.Atoi(site[at+1:]); err == nil && inside {
		return file, line
	}
	return "", 0
}
