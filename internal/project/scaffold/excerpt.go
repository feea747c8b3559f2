package scaffold

import (
	"fmt"
	"go/ast"
	"go/token"
	"maps"
	"slices"
	"strings"
)

// excerpt is a part of the main package together with all that it depends on:
// the statements that set its variables, and the declarations and imports that
// it names. It becomes the body of one function of the test.
type excerpt struct {
	*program
	// from holds the statements that the excerpt may draw on.
	from []ast.Stmt
	// given maps the variables that the function has anyway to their spelling there.
	given map[*symbol]string
	// inSetup says that the function has a manager and a context, and returns an error.
	inSetup bool

	statements map[ast.Stmt]string
	initial    map[ast.Stmt]string
	declared   map[ast.Node]string
	imports    map[string]bool
	// needed holds the symbols met so far, and whether anything reads them.
	needed  map[*symbol]bool
	usesErr bool
	remarks notes
	// obstacle says why the excerpt cannot stand outside main.
	obstacle string
	// readsEnvironment says that it depends on a variable that tests do not set.
	readsEnvironment bool
}

func (p *program) newExcerpt(from []ast.Stmt, given map[*symbol]string, inSetup bool) *excerpt {
	return &excerpt{
		program: p, from: from, given: given, inSetup: inSetup,
		statements: map[ast.Stmt]string{}, initial: map[ast.Stmt]string{}, declared: map[ast.Node]string{},
		imports: map[string]bool{}, needed: map[*symbol]bool{},
	}
}

// attempt applies add to a copy of the excerpt.
func (e *excerpt) attempt(add func(*excerpt)) *excerpt {
	next := *e
	next.statements, next.initial, next.declared = maps.Clone(e.statements), maps.Clone(e.initial), maps.Clone(e.declared)
	next.imports, next.needed, next.remarks = maps.Clone(e.imports), maps.Clone(e.needed), slices.Clone(e.remarks)
	add(&next)
	return &next
}

// keep takes a statement of main, and the check of its error that follows it.
func (e *excerpt) keep(stmt ast.Stmt) {
	if _, kept := e.statements[stmt]; kept {
		return
	}
	e.statements[stmt] = ""
	if _, isDeclaration := stmt.(*ast.DeclStmt); !isDeclaration {
		e.statements[stmt] = e.rewrite(stmt, true)
	}
	if next := slices.Index(e.from, stmt) + 1; next < len(e.from) {
		if check, ok := e.from[next].(*ast.IfStmt); ok && check.Init == nil && checkedError(check) != "" {
			e.keep(check)
		}
	}
}

// need takes whatever gives a symbol its value.
func (e *excerpt) need(s *symbol, read bool) {
	wasRead, met := e.needed[s]
	e.needed[s] = wasRead || read
	if met {
		return
	}
	if e.isGlobal(s) {
		e.declare(s)
	} else if !e.declareLocal(s) {
		e.obstacle = fmt.Sprintf("it needs %s, which is set elsewhere", s.Name)
		return
	}
	for _, stmt := range e.from {
		if e.sets(stmt, s) {
			e.keep(stmt)
		}
	}
}

// declareLocal takes a variable's declaration out of its group, and reports
// whether it is within reach.
func (e *excerpt) declareLocal(s *symbol) bool {
	i := slices.IndexFunc(e.from, func(stmt ast.Stmt) bool { return stmt.Pos() <= s.Pos() && s.Pos() < stmt.End() })
	if i < 0 {
		return false
	}
	e.keep(e.from[i])
	if group, ok := e.from[i].(*ast.DeclStmt); ok {
		decl, _ := group.Decl.(*ast.GenDecl)
		line := e.specification(decl, s)
		e.statements[group] = strings.TrimSpace(e.statements[group] + "\n" + line)
	}
	return true
}

// specification declares one symbol of a var, const or type group.
func (e *excerpt) specification(group *ast.GenDecl, s *symbol) string {
	spec, ok := s.Decl.(*ast.ValueSpec)
	if !ok {
		node, _ := s.Decl.(ast.Node)
		return "type " + e.rewrite(node, false)
	}
	line := group.Tok.String() + " " + s.Name
	if spec.Type != nil {
		line += " " + e.rewrite(spec.Type, false)
	}
	switch {
	case len(spec.Values) == len(spec.Names) && !strings.Contains(e.text(spec), "iota"):
		i := slices.IndexFunc(spec.Names, func(name *ast.Ident) bool { return name.Name == s.Name })
		line += " = " + e.rewrite(spec.Values[i], false)
	case len(spec.Values) > 0 || group.Tok == token.CONST:
		e.obstacle = fmt.Sprintf("it needs %s, which is declared together with others", s.Name)
	}
	return line
}

// declare copies a package-level symbol, its methods, and the statements of
// init that set it.
func (e *excerpt) declare(s *symbol) {
	// Outside the function there is no manager or context to stand in for anything.
	given, inSetup := e.given, e.inSetup
	e.given, e.inSetup = nil, false
	defer func() { e.given, e.inSetup = given, inSetup }()

	for _, decl := range e.declarations {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			if s.Decl == decl || decl.Recv != nil && e.root(decl.Recv.List[0].Type) == s {
				e.declared[decl] = e.rewrite(decl, false)
			}
		case *ast.GenDecl:
			if decl.Pos() <= s.Pos() && s.Pos() < decl.End() {
				e.declared[&ast.Ident{NamePos: s.Pos(), Name: s.Name}] = e.specification(decl, s)
			}
		}
	}
	for _, stmt := range e.inits {
		if e.sets(stmt, s) {
			e.keepInitial(stmt)
		}
	}
}

func (e *excerpt) keepInitial(stmt ast.Stmt) {
	if _, kept := e.initial[stmt]; !kept {
		e.initial[stmt] = ""
		e.initial[stmt] = e.rewrite(stmt, false)
	}
}

// code returns the statements in their original order.
func (e *excerpt) code() string {
	var lines, unread []string
	for _, stmt := range e.from {
		if line := e.statements[stmt]; line != "" {
			lines = append(lines, line)
		}
	}
	for s, read := range e.needed {
		if !read && !e.isGlobal(s) {
			unread = append(unread, "_ = "+s.Name)
		}
	}
	slices.Sort(unread)
	return strings.Join(append(lines, unread...), "\n")
}
