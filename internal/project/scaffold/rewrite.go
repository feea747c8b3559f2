package scaffold

import (
	"fmt"
	"go/ast"
	"go/token"
	"slices"
	"strconv"
	"strings"
)

// rewriter copies the text of one node, replaces the parts that only make sense
// in a process of the operator's own, and takes note of what the rest needs.
type rewriter struct {
	*excerpt
	node ast.Node
	// inBody says that a return statement would leave the excerpt's function.
	inBody bool
	out    strings.Builder
	copied token.Pos
}

func (e *excerpt) rewrite(n ast.Node, inBody bool) string {
	r := &rewriter{excerpt: e, node: n, inBody: inBody, copied: n.Pos()}
	r.walk(n)
	return r.out.String() + e.between(r.copied, n.End())
}

func (r *rewriter) replace(from, to token.Pos, text string) {
	r.out.WriteString(r.between(r.copied, from) + text)
	r.copied = to
}

func (r *rewriter) walk(n ast.Node) {
	if n != nil {
		ast.Inspect(n, r.visit)
	}
}

func (r *rewriter) visit(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.Ident:
		r.name(n, true)
	case *ast.SelectorExpr:
		if line := r.importOf(n.X); line != "" {
			r.imports[line] = true
		}
		r.walk(n.X)
		return false
	case *ast.KeyValueExpr:
		// An exported key is a field, whatever else has the same name.
		if key, ok := n.Key.(*ast.Ident); ok && key.IsExported() {
			r.walk(n.Value)
			return false
		}
	case *ast.AssignStmt:
		r.assignment(n)
		return false
	case *ast.FuncLit:
		defer func(inBody bool) { r.inBody = inBody }(r.inBody)
		r.inBody = false
		r.walk(n.Type)
		r.walk(n.Body)
		return false
	case *ast.IfStmt:
		return r.errorCheck(n)
	case *ast.CallExpr:
		return r.call(n)
	}
	return true
}

func (r *rewriter) assignment(n *ast.AssignStmt) {
	for _, target := range n.Lhs {
		if name, ok := target.(*ast.Ident); ok {
			r.name(name, false)
		} else {
			r.walk(target)
		}
	}
	for _, value := range n.Rhs {
		r.walk(value)
	}
}

func (r *rewriter) name(n *ast.Ident, read bool) {
	s := r.resolve(n)
	if s == nil || n.Name == "_" {
		return
	}
	if spelling, ok := r.given[s]; ok {
		r.replace(n.Pos(), n.End(), spelling)
		return
	}
	declaredInside := r.node.Pos() <= s.Pos() && s.Pos() < r.node.End()
	switch {
	case n.Name == "err":
		r.usesErr = r.usesErr || !declaredInside
	case !declaredInside, r.isGlobal(s), r.inBody && s.Decl == r.node:
		r.need(s, read)
	}
}

// checkedError returns the name of the variable in `if err != nil`, or "".
func checkedError(n *ast.IfStmt) string {
	test, ok := n.Cond.(*ast.BinaryExpr)
	if !ok || test.Op != token.NEQ || n.Else != nil {
		return ""
	}
	left, _ := test.X.(*ast.Ident)
	right, _ := test.Y.(*ast.Ident)
	if left == nil || right == nil || right.Name != "nil" || !strings.Contains(strings.ToLower(left.Name), "err") {
		return ""
	}
	return left.Name
}

// errorCheck turns "log and exit" into an error that the test can report.
func (r *rewriter) errorCheck(n *ast.IfStmt) bool {
	err := checkedError(n)
	if err == "" || !r.inBody || len(n.Body.List) == 0 {
		return true
	}
	last := n.Body.List[len(n.Body.List)-1]
	if _, returns := last.(*ast.ReturnStmt); !returns && !r.calls(last, "Exit", "Fatal", "Fatalf", "panic") {
		return true
	}
	r.walk(n.Init)
	r.walk(n.Cond)
	if r.inSetup {
		r.replace(n.Body.Pos(), n.Body.End(), "{\nreturn "+err+"\n}")
	} else {
		r.replace(n.Body.Pos(), n.Body.End(), "{\npanic("+err+")\n}")
	}
	return false
}

var flagPackages = []string{"flag", "github.com/spf13/pflag"}

func (r *rewriter) call(n *ast.CallExpr) bool {
	from, name := r.callee(n)
	ours := strings.HasPrefix(from, controllerRuntime)
	switch {
	case ours && name == "SetupSignalHandler" && r.inSetup:
		r.replace(n.Pos(), n.End(), "ctx")
	case ours && name == "GetConfigOrDie" && r.inSetup:
		r.replace(n.Pos(), n.End(), r.manager.Name+".GetConfig()")
	case ours && name == "GetConfig" && r.inSetup:
		r.replace(n.Pos(), n.End(), r.manager.Name+".GetConfig(), error(nil)")
	case ours && strings.HasPrefix(name, "GetConfig"), name == "InClusterConfig", name == "BuildConfigFromFlags":
		r.obstacle = fmt.Sprintf("%s at %s would reach a real cluster", name, r.where(n))
	case slices.Contains(flagPackages, from):
		r.flag(n, name)
	case from == "os" && (name == "Getenv" || name == "LookupEnv") && len(n.Args) == 1:
		r.readsEnvironment = true
		r.remarks.add("%s: the test reads the environment variable %s, as main does. Set it with t.Setenv if it is required.",
			r.where(n), r.text(n.Args[0]))
		return true
	default:
		return !r.bindsFlags(n)
	}
	return false
}

// bindsFlags drops a call such as options.BindFlags(flag.CommandLine).
func (r *rewriter) bindsFlags(n *ast.CallExpr) bool {
	stmt, ok := r.node.(*ast.ExprStmt)
	if !ok || stmt.X != n || len(n.Args) != 1 || !strings.HasSuffix(r.text(n.Args[0]), "flag.CommandLine") {
		return false
	}
	r.replace(n.Pos(), n.End(), "")
	r.remarks.add("%s: %s was left out, so the fields that it sets are zero in the test.", r.where(n), r.text(n.Fun))
	return true
}

var flagTypes = map[string]string{
	"String": "", "Bool": "", "Int": "int", "Int64": "int64", "Uint": "uint", "Uint64": "uint64", "Float64": "float64",
	"Duration": "time.Duration",
}

// flag replaces the definition of a flag by its default.
func (r *rewriter) flag(n *ast.CallExpr, function string) {
	goType, returnsPointer := flagTypes[strings.TrimSuffix(function, "P")]
	var target *ast.UnaryExpr
	if len(n.Args) >= 4 && strings.Contains(function, "Var") && !strings.HasPrefix(function, "Var") {
		target, _ = n.Args[0].(*ast.UnaryExpr)
	}
	if target == nil && (!returnsPointer || len(n.Args) < 3) {
		r.obstacle = fmt.Sprintf("it depends on a flag at %s whose default is not written there", r.where(n))
		return
	}
	name, value := n.Args[0], r.rewrite(n.Args[len(n.Args)-2], false)
	switch {
	case target != nil:
		name = n.Args[1]
		r.replace(n.Pos(), target.X.Pos(), "")
		r.assignment(&ast.AssignStmt{Lhs: []ast.Expr{target.X}})
		r.replace(target.X.End(), n.End(), " = "+value)
	case goType == "":
		r.replace(n.Pos(), n.End(), "new("+value+")")
	default:
		r.imports[`"time"`] = r.imports[`"time"`] || goType == "time.Duration"
		r.replace(n.Pos(), n.End(), "new("+goType+"("+value+"))")
	}
	flagName := r.text(name)
	if unquoted, err := strconv.Unquote(flagName); err == nil {
		flagName = "--" + unquoted
	}
	r.remarks.add("%s: the test takes the flag %s at its default, %s.", r.where(n), flagName, value)
}
