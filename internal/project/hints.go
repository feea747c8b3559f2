package project

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var operatorWord = regexp.MustCompile(`operator|controller|manager`)

// hints counts the signs that a main package is the one that the project ships.
func (c *code) hints(dir string) int {
	main := mainPackage{module: moduleOf(dir), dir: dir}
	image, recipe := 0, 0
	names := []string{main.binaryName()}
	for _, name := range c.buildFiles {
		outputs := builtAs(name, main)
		if outputs == nil || c.isAside(name) {
			continue
		}
		names = append(names, outputs...)
		switch base := filepath.Base(name); {
		case base == "Dockerfile", base == "Containerfile":
			image = max(image, 2+points(2, filepath.Dir(name) == main.module))
		case isImageFile(base):
			image = max(image, 2)
		default:
			recipe = 1
		}
	}
	deployed := slices.ContainsFunc(c.files, func(f *file) bool {
		return !c.isAside(f.path) && slices.ContainsFunc(workloadsIn(f.of(workloadKinds...)), func(w workload) bool { return slices.ContainsFunc(names, w.runs) })
	})
	return image + recipe + points(2, deployed) + points(1, operatorWord.MatchString(main.binaryName()))
}

// builtAs returns the names under which a Dockerfile, Makefile or the like builds a main package.
func builtAs(name string, main mainPackage) (outputs []string) {
	text, _ := os.ReadFile(name)
	way := relative(main.module, main.dir)
	spellings := []string{way, path.Join(way, "main.go"), path.Join(modulePath(main.module), way), relative(filepath.Dir(name), main.dir)}
	for line := range strings.Lines(strings.NewReplacer("\\\n", " ", "\\\r\n", " ").Replace(string(text))) {
		words := strings.FieldsFunc(line, func(c rune) bool { return strings.ContainsRune(" \t\r\n\"'=,[];", c) })
		if len(words) == 0 || words[0] == "COPY" || words[0] == "ADD" || strings.HasPrefix(words[0], "#") {
			continue
		}
		if slices.ContainsFunc(words, func(word string) bool {
			return slices.Contains(spellings, path.Clean(word)) && (path.Clean(word) != "." || strings.Contains(line, "go build") || strings.Contains(line, ") build") && slices.Contains(words, "-o"))
		}) {
			output := main.binaryName()
			if i := slices.Index(words, "-o"); i >= 0 && i+1 < len(words) {
				output = path.Base(words[i+1])
			}
			outputs = append(outputs, output)
		}
	}
	return outputs
}
