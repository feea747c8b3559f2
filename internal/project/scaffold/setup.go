package scaffold

import (
	"go/ast"
	"go/token"
	"strings"
)

// processCalls are the uses of the manager that only a real process needs.
var processCalls = []string{"AddHealthzCheck", "AddReadyzCheck", "AddMetricsServerExtraHandler"}

func (d *draft) addSetup(scheme *symbol) {
	d.fields = append(d.fields, "Setup: simSetup")
	e, manager := d.newExcerpt(nil, nil, true), "mgr"
	if d.manager != nil {
		manager = d.manager.Name
		e = d.setup(scheme)
	}
	result := "nil"
	if len(e.statements) == 0 {
		// A test of no controller at all would pass.
		d.notes.add("No controller's setup was found in the main package. Write simSetup in %s.", testFile)
		d.imports[`"errors"`] = true
		result = `errors.New("add the operator's controllers and webhooks to the manager here")`
	}
	d.excerpts = append(d.excerpts, e)
	d.functions = append(d.functions, "// simSetup repeats what main does with the manager.\n"+
		function("func simSetup(ctx context.Context, "+manager+" ctrl.Manager) error", e, result))
}

// setup takes the statements that use the manager before it starts.
func (d *draft) setup(scheme *symbol) *excerpt {
	given := d.givenInSetup(scheme)
	var from, roots []ast.Stmt
	for i, stmt := range d.body {
		if strings.Contains(d.text(stmt), d.manager.Name+".Start(") {
			break
		}
		if i == d.at || d.isProcessOnly(stmt) || d.onlySets(stmt, given) {
			continue
		}
		unwrapped := d.withoutWebhookSwitch(stmt)
		from = append(from, unwrapped...)
		if i > d.at {
			roots = append(roots, unwrapped...)
		}
	}
	e := d.newExcerpt(from, given, true)
	for _, stmt := range roots {
		if !d.mentions(stmt, d.manager) {
			continue
		}
		if next := e.attempt(func(e *excerpt) { e.keep(stmt) }); next.obstacle == "" {
			e = next
		} else {
			d.notes.add("%s: this statement was left out, because %s. Add it to simSetup.", d.where(stmt), next.obstacle)
		}
	}
	return e
}

// givenInSetup finds the variables for which Setup has its own: the manager, its
// scheme and configuration, and the process's context.
func (d *draft) givenInSetup(scheme *symbol) map[*symbol]string {
	given := map[*symbol]string{d.manager: d.manager.Name}
	if scheme != nil {
		given[scheme] = d.manager.Name + ".GetScheme()"
	}
	for _, stmt := range d.body {
		for n := range ast.Preorder(stmt) {
			if call, ok := n.(*ast.CallExpr); ok && len(call.Args) == 2 && call.Args[1] == d.options {
				if config, ok := call.Args[0].(*ast.Ident); ok {
					given[d.resolve(config)] = d.manager.Name + ".GetConfig()"
				}
			}
			if name, ok := n.(*ast.Ident); ok && name.Name == "ctx" {
				if s := d.resolve(name); s != nil && (s.Decl == stmt || s.Pos() < d.body[0].Pos()) {
					given[s] = "ctx"
				}
			}
		}
	}
	return given
}

// onlySets reports whether a statement merely prepares one of the given variables.
func (d *draft) onlySets(stmt ast.Stmt, given map[*symbol]string) bool {
	for s := range given {
		if s != nil && s != d.manager && d.sets(stmt, s) && !d.mentions(stmt, d.manager) {
			return true
		}
	}
	return false
}

func (d *draft) isProcessOnly(stmt ast.Stmt) bool {
	_, deferred := stmt.(*ast.DeferStmt)
	return deferred || d.calls(stmt, processCalls...) || strings.Contains(d.text(stmt), "CertWatcher")
}

// withoutWebhookSwitch opens kubebuilder's `if os.Getenv("ENABLE_WEBHOOKS") !=
// "false"`. The scenario installs the webhooks, so they must always be served.
func (d *draft) withoutWebhookSwitch(stmt ast.Stmt) []ast.Stmt {
	if n, ok := stmt.(*ast.IfStmt); ok && n.Init == nil && n.Else == nil {
		if test, ok := n.Cond.(*ast.BinaryExpr); ok && strings.Contains(d.text(test.X), `"ENABLE_WEBHOOKS"`) &&
			(test.Op == token.NEQ) == (d.text(test.Y) == `"false"`) {
			return n.Body.List
		}
	}
	return []ast.Stmt{stmt}
}
