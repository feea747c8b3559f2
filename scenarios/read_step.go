package scenarios

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconsim/reconsim/internal/output/nearest"
)

var (
	verbs = []Verb{
		Apply, Install, Patch, Delete, Settle, Wait, Assert, Absent, Await, Consistently,
		Restart, Upgrade, Uninstall, CallRemote, Workload, Alongside, Tamper, Timer,
	}
	stepModifiers = []string{"refused", "optional", "unusual"}

	targetFields       = []string{"apiVersion", "kind", "namespace", "name"}
	deleteFields       = slices.Concat(targetFields, []string{"propagation"})
	patchFields        = slices.Concat(targetFields, []string{"merge", "json", "strategic", "subresource"})
	workloadFields     = slices.Concat(targetFields, []string{"outcome"})
	consistentlyFields = []string{"for", "object"}
	requestFields      = []string{"method", "url", "headers", "body"}
	alongsideFields    = []string{"name", "steps"}
	tamperFields       = []string{"do", "pick"}
	operationFields    = []string{"op", "path", "from", "value"}

	patchTypes = map[string]types.PatchType{
		"merge": types.MergePatchType, "json": types.JSONPatchType, "strategic": types.StrategicMergePatchType,
	}
	operations   = []string{"add", "remove", "replace", "move", "copy", "test"}
	propagations = []metav1.DeletionPropagation{
		metav1.DeletePropagationBackground, metav1.DeletePropagationForeground, metav1.DeletePropagationOrphan,
	}
	deeds            = []Deed{Remove, Alter, Occupy}
	outcomes         = []Outcome{Ready, Run, Hold, Fail}
	workloadVersions = map[string]string{"Deployment": "apps/v1", "StatefulSet": "apps/v1", "DaemonSet": "apps/v1", "Job": "batch/v1", "CronJob": "batch/v1", "Pod": "v1"}
	methods          = []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}
)

func (r *reader) stepList(n *yaml.Node, nested bool) []Step {
	if n != nil && n.Kind != yaml.SequenceNode {
		r.fail(n, `steps must be a list, with "- " before each, not %s`, describe(n))
		return nil
	}
	if r.steps += len(items(n)); r.steps > maxSteps && n != nil {
		r.fail(n, "the scenario has more than the limit of %d steps", maxSteps)
		return nil
	}
	return each(n, func(n *yaml.Node) Step {
		step := r.step(n)
		if nested && step.Verb == Alongside {
			r.fail(n, "alongside cannot be nested; start each actor from the scenario's own steps")
		}
		return step
	})
}

func (r *reader) step(n *yaml.Node) Step {
	step := Step{Pos: r.pos(n)}
	if n.Kind == yaml.ScalarNode && n.Value == string(Settle) {
		step.Verb = Settle
		return step
	}
	if n.Kind != yaml.MappingNode {
		r.fail(n, `a step is a verb and its argument, such as "apply: widget.yaml", not %s`, shown(n))
		return step
	}
	before := r.count
	for key, value := range pairs(n) {
		isVerb := slices.Contains(verbs, Verb(key.Value))
		switch {
		case key.Value == "refused":
			step.Refused = record{reader: r, node: n, what: "a step that must fail"}.required("refused")
		case key.Value == "optional":
			step.Optional = r.boolean(value, "optional")
		case key.Value == "unusual":
			step.Unusual = r.boolean(value, "unusual")
		case isVerb && step.Verb != "":
			r.fail(key, `a step has one verb, and this one is already %s; put "- " before %s`, step.Verb, key.Value)
		case isVerb:
			step.Verb = Verb(key.Value)
			r.argument(&step, value)
		case step.Verb != "":
			r.fail(key, "unknown field %q beside %s%s", key.Value, step.Verb, nearest.Hint(key.Value, stepModifiers))
		default:
			r.fail(key, "unknown step %q%s", key.Value, nearest.Hint(key.Value, slices.Concat(names(verbs), stepModifiers)))
		}
	}
	if step.Verb == "" && r.count == before {
		r.fail(n, "the step has no verb%s", nearest.Hint("", names(verbs)))
	}
	if step.Refused != "" && step.Optional {
		r.fail(n, "a step is refused (it must fail) or optional (it may), not both")
	}
	return step
}

func (r *reader) argument(step *Step, n *yaml.Node) {
	what := string(step.Verb)
	switch step.Verb {
	case Install:
		step.Objects = r.current(r.someManifests(n, what))
	case Apply, Assert, Await:
		step.Objects = r.someManifests(n, what)
	case Consistently:
		c := r.record(n, what, consistentlyFields)
		step.Duration = r.period(c.need("for"), "for")
		step.Objects = r.someManifests(c.need("object"), "object")
	case Patch:
		r.patch(step, r.record(n, what, patchFields))
	case Delete:
		c := r.record(n, what, deleteFields)
		step.Target = c.target()
		step.Propagation = cmp.Or(oneOf(r, c.get("propagation"), "propagation", propagations), metav1.DeletePropagationBackground)
	case Absent:
		step.Target = r.record(n, what, targetFields).target()
	case Settle, Timer:
		if !isEmpty(n) {
			r.fail(n, `%s takes no argument; write "%s: {}"`, what, what)
		}
	case Wait:
		step.Duration = r.duration(n, what)
	case Restart, Upgrade, Uninstall:
		if step.Verb != Restart || !isEmpty(n) {
			step.Operator = r.operatorName(n)
		}
	case CallRemote:
		step.Request = r.request(r.record(n, what, requestFields))
	case Workload:
		c := r.record(n, what, workloadFields)
		kind := oneOf(r, c.need("kind"), "workload kind", slices.Sorted(maps.Keys(workloadVersions)))
		step.Target = Target{cmp.Or(c.optional("apiVersion"), workloadVersions[kind]), kind, c.optional("namespace"), c.required("name")}
		step.Outcome = oneOf(r, c.need("outcome"), "outcome", outcomes)
	case Tamper:
		c := r.record(n, what, tamperFields)
		step.Deed, step.Pick = oneOf(r, c.need("do"), "deed", deeds), r.positive(c.get("pick"), "pick", 1)
	case Alongside:
		c := r.record(n, what, alongsideFields)
		step.Actor = c.required("name")
		step.Steps = r.stepList(c.need("steps"), true)
	}
}

// someManifests is manifests for a step that would do nothing without any.
func (r *reader) someManifests(n *yaml.Node, what string) []Object {
	before := r.count
	objects := r.manifests(n, what)
	if n != nil && len(objects) == 0 && r.count == before {
		r.fail(n, "%s needs a path or an object", what)
	}
	return objects
}

func (c record) target() Target {
	t := Target{c.required("apiVersion"), c.required("kind"), c.optional("namespace"), c.required("name")}
	if t.APIVersion == apiVersion {
		return t // What a remote holds has names of its own.
	}
	if strings.Contains(strings.TrimSuffix(t.Name, "*"), "*") {
		c.fail(c.get("name"), "* may only end a name, unlike in %q", t.Name)
	}
	if strings.Contains(t.Name, "/") {
		c.fail(c.get("name"), "the name %q has a slash; give the namespace in its own field", t.Name)
	}
	return t
}

func (r *reader) patch(step *Step, c record) {
	step.Target = c.target()
	step.Subresource = oneOf(r, c.get("subresource"), "subresource", []string{"status", "scale"})
	form := c.either("merge", "json", "strategic")
	if form == "" {
		return
	}
	body := c.get(form)
	step.PatchType, step.Patch = patchTypes[form], r.json(body)
	switch {
	case form != "json" && body.Kind != yaml.MappingNode:
		r.fail(body, "%s must be a mapping, not %s", form, describe(body))
	case form == "json" && body.Kind != yaml.SequenceNode:
		r.fail(body, "json must be a list of operations, not %s", describe(body))
	case form == "json":
		for _, n := range body.Content {
			operation := r.record(n, "a JSON patch operation", operationFields)
			oneOf(r, operation.need("op"), "op", operations)
			if operation.get("path") == nil {
				operation.need("path")
			}
		}
	}
}

func (r *reader) request(c record) Request {
	request := Request{Method: oneOf(r, c.need("method"), "method", methods), URL: c.required("url")}
	u, err := url.Parse(request.URL)
	if request.URL != "" && (err != nil || u.Host == "" || u.User != nil || u.Scheme != "http" && u.Scheme != "https") {
		r.fail(c.get("url"), "url must have the form https://host/path; credentials go in headers")
	}
	if headers := c.get("headers"); headers != nil && headers.Kind != yaml.MappingNode {
		r.fail(headers, "headers must be a mapping, not %s", describe(headers))
	}
	for key, value := range pairs(c.get("headers")) {
		if request.Headers == nil {
			request.Headers = map[string]string{}
		}
		request.Headers[key.Value] = r.text(value, "the header "+key.Value)
	}
	if body := c.get("body"); body != nil {
		request.Body = r.json(body)
		// Nobody means JSON in quotes to be sent as one JSON string.
		if quoted := strings.TrimSpace(body.Value); strings.IndexAny(quoted, "{[") == 0 {
			if compact, err := json.Marshal(json.RawMessage(quoted)); err == nil {
				request.Body = compact
			}
		}
	}
	return request
}
