package build

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// patch is how one package is changed in a program. Edits keep every line where it was.
type patch struct {
	edits []edit
	// calls declares the functions of package guest that the edits call, each with
	// "guest" before its name. imports is what those declarations need, and the package
	// must import it already.
	calls, imports []string
	// added names a file in hooks that joins the package. adapt, if set, fits its text to
	// the package's version.
	added string
	adapt func(text string, to sources) string
}

// edit changes a file's text, or returns it as it is.
type edit struct {
	apply func(text string) string
	// needs is what the package must have somewhere, or "" if the edit is only a nicety.
	needs string
}

func optional(e edit) edit { return edit{apply: e.apply} }

// replace rewrites the matches of a regular expression.
func replace(pattern, with string) edit {
	re := regexp.MustCompile("(?m)" + pattern)
	prefix, _ := re.LiteralPrefix()
	return edit{needs: "code like " + pattern, apply: func(text string) string {
		if !strings.Contains(text, prefix) {
			return text
		}
		return re.ReplaceAllString(text, with)
	}}
}

var lastWord = regexp.MustCompile(`\w+$`)

// before runs statements at the start of a function. A method is "Type.Name", where Type
// is a regular expression.
func before(function, statements string) edit {
	re, name := regexp.MustCompile("^(?:"+function+")$"), lastWord.FindString(function)
	return edit{needs: "a function " + function, apply: func(text string) string {
		return insert(text, name, func(f *ast.FuncDecl, put func(token.Pos, string)) {
			if re.MatchString(nameOf(f)) {
				put(f.Body.Lbrace+1, " if true { "+statements+" };")
			}
		})
	}}
}

// insert lets visit add text to the functions of a file that mentions a word.
func insert(text, word string, visit func(f *ast.FuncDecl, put func(token.Pos, string))) string {
	if !strings.Contains(text, word) {
		return text
	}
	file, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	if err != nil {
		return text // The compiler will say what is wrong.
	}
	additions := map[int]string{}
	for _, declaration := range file.Decls {
		if f, ok := declaration.(*ast.FuncDecl); ok && f.Body != nil {
			visit(f, func(at token.Pos, addition string) { additions[int(at-file.FileStart)] += addition })
		}
	}
	for _, at := range slices.Backward(slices.Sorted(maps.Keys(additions))) {
		text = text[:at] + additions[at] + text[at:]
	}
	return text
}

func nameOf(f *ast.FuncDecl) string {
	name := f.Name.Name
	if f.Recv != nil {
		for node := range ast.Preorder(f.Recv.List[0].Type) {
			if receiver, ok := node.(*ast.Ident); ok {
				return receiver.Name + "." + name
			}
		}
	}
	return name
}

var pathParameter = regexp.MustCompile(`(?i)path|^(from|to|link|dir|src|dst|source|target|newroot|putold)$`)

// confinePaths passes each path that a system call is given through guest.Path.
var confinePaths = edit{needs: "system calls that take a path", apply: func(text string) string {
	const convert = "BytePtrFromString"
	return insert(text, convert, func(f *ast.FuncDecl, put func(token.Pos, string)) {
		dirs, dir := map[string]string{}, "-1"
		for _, field := range f.Type.Params.List {
			for _, name := range field.Names {
				if pathParameter.MatchString(name.Name) {
					dirs[name.Name] = dir
				}
				if dir = "-1"; strings.HasSuffix(strings.ToLower(name.Name), "fd") {
					dir = "int(" + name.Name + ")"
				}
			}
		}
		for node := range ast.Preorder(f.Body) {
			call, ok := node.(*ast.CallExpr)
			if !ok || len(call.Args) != 1 || !strings.HasSuffix(text[:call.Lparen-1], convert) {
				continue
			}
			if argument, ok := call.Args[0].(*ast.Ident); ok && dirs[argument.Name] != "" {
				put(argument.Pos(), "guestPath("+dirs[argument.Name]+", ")
				put(argument.End(), ")")
			}
		}
	})
}}

// sources is the text of a package's files, by name.
type sources map[string]string

func readSources(p goPackage) (sources, error) {
	files := sources{}
	for _, name := range p.GoFiles {
		text, err := os.ReadFile(filepath.Join(p.Dir, name))
		if err != nil {
			return nil, err
		}
		files[name] = string(text)
	}
	return files, nil
}

func (s sources) contain(text string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s)), func(file string) bool { return strings.Contains(file, text) })
}

// apply returns the files that take the place of a package's own, or join them.
func (c patch) apply(p goPackage, original sources) (sources, error) {
	edited := maps.Clone(original)
	for _, e := range c.edits {
		found := e.needs == ""
		for name, text := range edited {
			edited[name] = e.apply(text)
			found = found || edited[name] != text
		}
		if !found {
			return nil, fmt.Errorf("%s lacks %s", p.ImportPath, e.needs)
		}
	}
	files := sources{}
	for name, text := range edited {
		if text != original[name] {
			files[name] = "//line " + filepath.Join(p.Dir, name) + ":1\n" + text
		}
	}
	head := func(name string) string {
		return "//line " + filepath.Join(p.Dir, name) + ":1\npackage " + p.Name + "\n\n"
	}
	if c.calls != nil {
		text := head(callsFile) + "import _ \"unsafe\"\n"
		for _, path := range c.imports {
			text += fmt.Sprintf("import %q\n", path)
		}
		for _, call := range c.calls {
			name, _, _ := strings.Cut(call, "(")
			text += fmt.Sprintf("\n//go:linkname guest%s %s.%[1]s\nfunc guest%[3]s\n", name, guestPath, call)
		}
		files[callsFile] = text
	}
	if c.added != "" {
		text, err := embedded.ReadFile("hooks/" + c.added)
		if err != nil {
			return nil, err
		}
		if files[addedFile] = head(addedFile) + string(text); c.adapt != nil {
			files[addedFile] = c.adapt(files[addedFile], original)
		}
	}
	return files, nil
}

const callsFile, addedFile = "reconsim_calls.go", "reconsim_hooks.go"
