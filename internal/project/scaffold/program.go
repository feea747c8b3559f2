package scaffold

import (
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// symbol is what a name refers to. The parser's own resolution is enough to
// follow variables, and unlike go/types it needs no dependency to be compiled.
type symbol = ast.Object //nolint:staticcheck // See above.

// program is an operator's main package.
type program struct {
	*project
	fset  *token.FileSet
	files map[*token.File]*sourceFile
	// declarations are the package's own, in order, with init functions apart.
	declarations []ast.Decl
	globals      map[string]*symbol
	inits        []ast.Stmt

	// body holds the statements around the call of NewManager, which is body[at].
	body    []ast.Stmt
	at      int
	manager *symbol
	options ast.Expr
}

type sourceFile struct {
	text []byte
	// imports maps a package's name in this file to its import line.
	imports map[string]string
}

// readProgram parses the main package that builds a manager, or else the first
// that there is.
func (p *project) readProgram() (*program, error) {
	nested, _ := filepath.Glob(p.path("cmd/*/main.go"))
	var first *program
	for _, main := range append([]string{p.path("cmd/main.go"), p.path("main.go")}, nested...) {
		if _, err := os.Stat(main); err != nil {
			continue
		}
		prog, err := p.parsePackage(filepath.Dir(main))
		if err != nil || prog.manager != nil {
			return prog, err
		}
		if first == nil {
			first = prog
		}
	}
	if first == nil {
		return nil, fmt.Errorf("%s has no cmd/main.go or main.go", p.dir)
	}
	return first, nil
}

func (p *project) parsePackage(dir string) (*program, error) {
	prog := &program{project: p, fset: token.NewFileSet(), files: map[*token.File]*sourceFile{}, globals: map[string]*symbol{}}
	pkg, err := build.ImportDir(dir, 0)
	if err != nil {
		return nil, err
	}
	for _, name := range pkg.GoFiles {
		text, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		file, err := parser.ParseFile(prog.fset, filepath.Join(dir, name), text, 0)
		if err != nil {
			return nil, err
		}
		prog.add(file, text)
	}
	return prog, nil
}

func (p *program) add(file *ast.File, text []byte) {
	source := &sourceFile{text: text, imports: map[string]string{}}
	p.files[p.fset.File(file.Pos())] = source
	for _, spec := range file.Imports {
		importPath, _ := strconv.Unquote(spec.Path.Value)
		if spec.Name != nil {
			source.imports[spec.Name.Name] = spec.Name.Name + " " + spec.Path.Value
			continue
		}
		for _, name := range []string{path.Base(importPath), p.packageName(importPath)} {
			if source.imports[name] == "" {
				source.imports[name] = spec.Path.Value
			}
		}
	}
	for name, global := range file.Scope.Objects { //nolint:staticcheck // See symbol.
		p.globals[name] = global
	}
	for _, decl := range file.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Name.Name == "init" && fn.Recv == nil && fn.Body != nil {
			p.inits = append(p.inits, fn.Body.List...)
		} else {
			p.declarations = append(p.declarations, decl)
		}
	}
	ast.Inspect(file, func(n ast.Node) bool {
		if block, ok := n.(*ast.BlockStmt); ok {
			p.findManager(block)
		}
		return p.manager == nil
	})
}

func (p *program) packageName(importPath string) string {
	if folder, ok := strings.CutPrefix(importPath, p.module+"/"); ok {
		if pkg, err := build.ImportDir(p.path(folder), 0); err == nil {
			return pkg.Name
		}
	}
	return guessPackageName(importPath)
}

func (p *program) findManager(block *ast.BlockStmt) {
	for i, stmt := range block.List {
		assign, ok := stmt.(*ast.AssignStmt)
		if !ok || p.manager != nil {
			continue
		}
		call, _ := assign.Rhs[0].(*ast.CallExpr)
		name, _ := assign.Lhs[0].(*ast.Ident)
		if call == nil || name == nil || len(call.Args) != 2 {
			continue
		}
		if from, function := p.callee(call); from == controllerRuntime && function == "NewManager" ||
			from == controllerRuntime+"/pkg/manager" && function == "New" {
			p.body, p.at, p.manager, p.options = block.List, i, p.resolve(name), call.Args[1]
		}
	}
}

// resolve returns nil for an imported package and for a predeclared name.
func (p *program) resolve(name *ast.Ident) *symbol {
	if name == nil {
		return nil
	}
	if name.Obj != nil { //nolint:staticcheck // See symbol.
		return name.Obj //nolint:staticcheck // See symbol.
	}
	return p.globals[name.Name]
}

func (p *program) isGlobal(s *symbol) bool { return s != nil && p.globals[s.Name] == s }

// importOf returns the import line of the package that x names, or "".
func (p *program) importOf(x ast.Expr) string {
	name, ok := x.(*ast.Ident)
	if !ok || p.resolve(name) != nil {
		return ""
	}
	return p.files[p.fset.File(x.Pos())].imports[name.Name]
}

// callee returns the name of the function or method that is called and, for an
// imported function, its package's path.
func (p *program) callee(call *ast.CallExpr) (from, name string) {
	switch fun := call.Fun.(type) {
	case *ast.Ident:
		return "", fun.Name
	case *ast.SelectorExpr:
		_, quoted, _ := strings.Cut(p.importOf(fun.X), `"`)
		return strings.TrimSuffix(quoted, `"`), fun.Sel.Name
	default:
		return "", ""
	}
}

// calls reports whether anything in n calls a function or method of these names.
func (p *program) calls(n ast.Node, names ...string) bool {
	for inner := range ast.Preorder(n) {
		if call, ok := inner.(*ast.CallExpr); ok {
			if _, name := p.callee(call); slices.Contains(names, name) {
				return true
			}
		}
	}
	return false
}

func (p *program) mentions(n ast.Node, s *symbol) bool {
	for inner := range ast.Preorder(n) {
		if name, ok := inner.(*ast.Ident); ok && p.resolve(name) == s {
			return true
		}
	}
	return false
}

// root returns the variable that x is a part of.
func (p *program) root(x ast.Expr) *symbol {
	switch x := x.(type) {
	case *ast.Ident:
		return p.resolve(x)
	case *ast.SelectorExpr:
		return p.root(x.X)
	case *ast.IndexExpr:
		return p.root(x.X)
	case *ast.StarExpr:
		return p.root(x.X)
	default:
		return nil
	}
}

var (
	logging      = []string{"Info", "Infof", "Error", "Errorf", "Fatal", "Fatalf", "Print", "Printf", "Println", "V"}
	registration = []string{"AddToScheme", "Install"}
)

// sets reports whether a statement declares a variable or may change it.
func (p *program) sets(stmt ast.Stmt, s *symbol) bool {
	is := func(x ast.Expr) bool { return p.root(x) == s }
	for n := range ast.Preorder(stmt) {
		var found bool
		switch n := n.(type) {
		case *ast.AssignStmt:
			found = slices.ContainsFunc(n.Lhs, is)
		case *ast.ValueSpec, *ast.TypeSpec:
			found = s.Decl == n
		case *ast.ExprStmt:
			if call, ok := n.X.(*ast.CallExpr); ok {
				_, method := call.Fun.(*ast.SelectorExpr)
				found = method && is(call.Fun) && !p.calls(call, logging...)
			}
		case *ast.CallExpr:
			_, name := p.callee(n)
			found = slices.ContainsFunc(n.Args, func(arg ast.Expr) bool {
				address, ok := arg.(*ast.UnaryExpr)
				return ok && address.Op == token.AND && is(address.X) || slices.Contains(registration, name) && is(arg)
			})
		}
		if found {
			return true
		}
	}
	return false
}

func (p *program) text(n ast.Node) string { return p.between(n.Pos(), n.End()) }

func (p *program) between(from, to token.Pos) string {
	file := p.fset.File(from)
	return string(p.files[file].text[file.Offset(from):file.Offset(to)])
}

// where returns "file:line" within the project.
func (p *program) where(n ast.Node) string {
	pos := p.fset.Position(n.Pos())
	if relative, err := filepath.Rel(p.dir, pos.Filename); err == nil {
		pos.Filename = filepath.ToSlash(relative)
	}
	return fmt.Sprintf("%s:%d", pos.Filename, pos.Line)
}
