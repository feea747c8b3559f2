package scaffold

import (
	"fmt"
	"go/ast"
	"go/format"
	"go/token"
	"maps"
	"slices"
	"strings"
)

// harness is the generated test.
type harness struct {
	source []byte
	// narrowsCache says that the operator may watch only some namespaces.
	narrowsCache bool
}

// carriedOptions are the manager's options that change what an operator sees.
// The harness sets the others, which concern listeners and leader election.
var carriedOptions = []string{"Cache", "NewCache", "Client", "NewClient", "Controller", "MapperProvider"}

// draft is a test in the making.
type draft struct {
	*program
	// fields are those of the sim.Operator, and functions those that they name.
	fields, functions []string
	excerpts          []*excerpt
	imports           map[string]bool
}

func (p *project) test() (harness, error) {
	prog, err := p.readProgram()
	if err != nil {
		return harness{}, err
	}
	d := &draft{program: prog, imports: map[string]bool{
		`"context"`: true, `"testing"`: true, `ctrl "` + controllerRuntime + `"`: true, `"` + ownModule + `/sim"`: true,
	}}
	options := d.optionFields()
	scheme := d.addScheme(options["Scheme"])
	d.addSetup(scheme)
	d.addOptions(options, scheme)
	env := p.environment()
	source, err := format.Source([]byte(d.render(env)))
	if err != nil {
		return harness{}, fmt.Errorf("cannot turn the main package into a test: %w", err)
	}
	narrows := env.namesNamespace || strings.Contains(string(source), "Namespaces")
	return harness{source, narrows}, nil
}

// optionFields returns the fields of the manager's options, whether they are
// written in the call or in a variable.
func (d *draft) optionFields() map[string]ast.Expr {
	if d.manager == nil {
		return nil
	}
	options := d.options
	if variable := d.root(options); variable != nil {
		for _, stmt := range d.body[:d.at] {
			if assign, ok := stmt.(*ast.AssignStmt); ok && variable.Decl == assign {
				options = assign.Rhs[0]
			} else if d.sets(stmt, variable) && strings.Contains(d.text(stmt), "Cache") {
				d.notes.add("%s: this change to the manager's cache options was left out. Add it to Options if it matters.", d.where(stmt))
			}
		}
	}
	literal, ok := options.(*ast.CompositeLit)
	if !ok {
		d.notes.add("%s: the manager's options are made elsewhere. Set Scheme, and any cache options, in %s.", d.where(d.options), testFile)
		return nil
	}
	fields := map[string]ast.Expr{}
	for _, element := range literal.Elts {
		if field, ok := element.(*ast.KeyValueExpr); ok {
			fields[d.text(field.Key)] = field.Value
		}
	}
	return fields
}

// addScheme returns the scheme's variable, if it has one.
func (d *draft) addScheme(scheme ast.Expr) *symbol {
	if d.manager == nil {
		return nil
	}
	e := d.newExcerpt(d.body[:d.at], nil, false)
	for _, stmt := range d.inits {
		if d.calls(stmt, registration...) {
			e.keepInitial(stmt)
		}
	}
	value := ""
	if scheme != nil {
		value = e.rewrite(scheme, false)
		for _, stmt := range e.from {
			if d.calls(stmt, registration...) {
				e.keep(stmt)
			}
		}
	}
	if e.obstacle != "" {
		d.notes.add("The scheme was left out, because %s. Set Scheme in %s.", e.obstacle, testFile)
		return nil
	}
	d.excerpts = append(d.excerpts, e)
	if scheme == nil {
		return nil
	}
	if e.code() != "" {
		d.imports[`"k8s.io/apimachinery/pkg/runtime"`] = true
		d.functions = append(d.functions, function("func simScheme() *runtime.Scheme", e, value))
		value = "simScheme()"
	}
	d.fields = append(d.fields, "Scheme: "+value)
	return d.root(scheme)
}

func (d *draft) addOptions(options map[string]ast.Expr, scheme *symbol) {
	if d.manager == nil {
		return
	}
	given := map[*symbol]string{}
	if d.isGlobal(scheme) {
		given[scheme] = scheme.Name
	}
	e := d.newExcerpt(d.body[:d.at], given, false)
	var fields []string
	for _, name := range carriedOptions {
		if options[name] == nil {
			continue
		}
		var value string
		next := e.attempt(func(e *excerpt) { value = e.rewrite(options[name], false) })
		if next.readsEnvironment {
			next.obstacle = "it depends on the environment"
		}
		if next.obstacle != "" {
			d.notes.add("%s: the manager's %s option was left out, because %s.", d.where(options[name]), name, next.obstacle)
			continue
		}
		e, fields = next, append(fields, name+": "+value+",\n")
	}
	if len(fields) > 0 {
		d.excerpts = append(d.excerpts, e)
		d.fields = append(d.fields, "Options: simOptions")
		d.functions = append(d.functions, function("func simOptions() ctrl.Options", e, "ctrl.Options{\n"+strings.Join(fields, "")+"}"))
	}
}

func function(signature string, e *excerpt, result string) string {
	body := e.code()
	if e.usesErr {
		body = "var err error\n" + strings.ReplaceAll("\n"+body, "\nerr :=", "\nerr =")[1:]
	}
	return signature + " {\n" + strings.TrimSpace(body+"\nreturn "+result) + "\n}"
}

func (d *draft) render(env environment) string {
	declared, initial := map[token.Pos]string{}, map[token.Pos]string{}
	for _, e := range d.excerpts {
		for n, text := range e.declared {
			declared[n.Pos()] = text
		}
		for n, text := range e.initial {
			initial[n.Pos()] = text
		}
		for line, used := range e.imports {
			d.imports[line] = d.imports[line] || used
		}
		for _, remark := range e.remarks {
			d.notes.add("%s", remark)
		}
	}
	var setenv strings.Builder
	for _, v := range env.variables {
		fmt.Fprintf(&setenv, "t.Setenv(%q, %q)\n", v.Name, v.Value)
	}
	parts := append([]string{
		"package sim_test",
		d.importBlock(),
		"// TestLifecycle runs the operator through every scenario in testdata.\nfunc TestLifecycle(t *testing.T) {\n" + setenv.String() +
			fmt.Sprintf("h := sim.Harness{\nOperators: []sim.Operator{{\nName: %q,\n%s,\n}},\n}\n", d.name, strings.Join(d.fields, ",\n")) +
			"h.Run(t, \"testdata/*.yaml\")\n}",
	}, d.functions...)
	parts = append(parts, inOrder(declared)...)
	if len(initial) > 0 {
		parts = append(parts, "func init() {\n"+strings.Join(inOrder(initial), "\n")+"\n}")
	}
	return strings.Join(parts, "\n\n") + "\n"
}

func inOrder(texts map[token.Pos]string) []string {
	var ordered []string
	for _, pos := range slices.Sorted(maps.Keys(texts)) {
		ordered = append(ordered, texts[pos])
	}
	return ordered
}

// importBlock groups the standard library, other modules and the project's own
// packages. go/format sorts each group.
func (d *draft) importBlock() string {
	var standard, others, own string
	for _, line := range slices.Sorted(maps.Keys(d.imports)) {
		_, importPath, _ := strings.Cut(strings.TrimSuffix(line, `"`), `"`)
		host, _, _ := strings.Cut(importPath, "/")
		switch {
		case !d.imports[line]:
		case strings.HasPrefix(importPath+"/", d.module+"/"):
			own += line + "\n"
		case strings.Contains(host, "."):
			others += line + "\n"
		default:
			standard += line + "\n"
		}
	}
	return "import (\n" + standard + "\n" + others + "\n" + own + ")"
}
