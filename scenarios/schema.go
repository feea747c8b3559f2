package scenarios

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconsim/reconsim/fakeremote"
	"github.com/reconsim/reconsim/internal/play/fakes"
)

// Schema returns a JSON Schema (draft 7) of scenario files, for editors to
// complete and check them with.
func Schema() []byte {
	root := scenarioShape()
	root.Dialect, root.Title = "http://json-schema.org/draft-07/schema#", "reconsim scenario"
	data, err := json.MarshalIndent(root, "", "  ")
	if err != nil {
		panic(err) // A shape holds nothing that JSON cannot.
	}
	return append(data, '\n')
}

// shape is the part of JSON Schema that we use.
type shape struct {
	Dialect     string   `json:"$schema,omitempty"`
	Title       string   `json:"title,omitempty"`
	Description string   `json:"description,omitempty"`
	Type        []string `json:"type,omitempty"`
	Enum        []string `json:"enum,omitempty"`
	Pattern     string   `json:"pattern,omitempty"`
	Minimum     int      `json:"minimum,omitempty"`
	Required    []string `json:"required,omitempty"`
	Properties  shapes   `json:"properties,omitempty"`
	Additional  *bool    `json:"additionalProperties,omitempty"`
	Items       *shape   `json:"items,omitempty"`
	AnyOf       []shape  `json:"anyOf,omitempty"`
}

type shapes map[string]shape

func (s shape) doc(description string) shape {
	s.Description = description
	return s
}

func typed(types ...string) shape { return shape{Type: types} }

func anyOf(options ...shape) shape { return shape{AnyOf: options} }

func enum[T ~string](values ...T) shape { return shape{Enum: names(values)} }

func closed(properties shapes, required ...string) shape {
	return shape{Type: []string{"object"}, Properties: properties, Required: required, Additional: new(false)}
}

func array(item shape) shape { return shape{Type: []string{"array"}, Items: &item} }

// several is a list, or one of its elements alone.
func several(item shape) shape { return anyOf(array(item), item, typed("null")) }

var (
	textShape     = typed("string", "number")
	booleanShape  = typed("boolean")
	countShape    = shape{Type: []string{"integer"}, Minimum: 1}
	durationShape = shape{Type: []string{"string"}, Pattern: `^(([0-9]*\.)?[0-9]+(ns|us|µs|ms|s|m|h))+$`}
	nameShape     = shape{Type: []string{"string"}, Pattern: `^[^@]+(@.+)?$`}
	manifestShape = several(anyOf(
		typed("string"),
		shape{Type: []string{"object"}, Required: []string{"apiVersion", "kind"}},
		closed(shapes{"module": textShape.doc("A path inside a Go module that this module requires.")}, "module"),
		sourceShape("path", shapes{"path": textShape.doc("A file, folder, glob or module: path.")}),
		sourceShape("helm", shapes{
			"helm":    textShape.doc("The folder of a chart, which the helm command renders."),
			"release": textShape.doc("The release's name. Default: the chart's."),
			"values":  typed("object").doc("Values that replace the chart's."),
		}),
	))
)

func sourceShape(form string, properties shapes) shape {
	properties["namespace"] = textShape.doc("The namespace of the objects that name none.")
	properties["only"] = several(textShape).doc("Take only these objects, each as Kind or Kind/name.")
	properties["without"] = several(textShape).doc("Leave out these objects, each as Kind or Kind/name.")
	return closed(properties, form)
}

func programShape() shape {
	return closed(shapes{
		"name":       textShape.doc("The operator's name in reports and steps."),
		"version":    textShape.doc("Tells the programs of one name apart, as name@version."),
		"main":       textShape.doc("The folder of the main package, or module:IMPORT/PATH."),
		"ref":        textShape.doc("The git revision to build in place of the working tree."),
		"deployment": textShape.doc("namespace/name of the installed Deployment that says how the program runs."),
		"container":  textShape.doc("The program's container, where the Deployment has several."),
		"args":       several(typed("string", "number", "boolean")).doc("Arguments that follow the container's."),
		"env":        typed("object").doc("Variables that add to the container's, or replace them."),
		"install":    manifestShape.doc("The manifests that come with this version."),
	}, "name", "main")
}

func scenarioShape() shape {
	property := anyOf(enum(BuiltinProperties()...), textShape)
	return closed(shapes{
		"apiVersion": enum(apiVersion).doc("The version of the format."),
		"kind":       enum(scenarioKind).doc("What the file holds."),
		"metadata": closed(shapes{
			"name":        textShape.doc("The scenario's name in reports and subtests."),
			"description": textShape.doc("What the scenario shows."),
		}, "name").doc("Names the scenario."),
		"programs": several(programShape()).doc("Operators that run from their own main package."),
		"operators": several(anyOf(nameShape, closed(shapes{
			"name":           nameShape.doc("name or name@version."),
			"serviceAccount": textShape.doc("namespace/name. RBAC then decides the operator's requests."),
			"leaderElection": booleanShape.doc("Run two replicas that compete for a Lease."),
		}, "name"))).doc("The operators to run, as name or name@version. Default: the first version of each name."),
		"install":    manifestShape.doc("Files, folders, kustomize folders, module: paths or objects that are in place before operators start and never torn down."),
		"include":    several(textShape).doc("Files with more remotes, manifests, arguments, variables, rules, waivers and settings."),
		"given":      manifestShape.doc("Objects as kubectl get printed them, stored as they are."),
		"remotes":    several(remoteShape()).doc("JSON APIs that the operators may call."),
		"containers": several(containerShape()).doc("Rules that answer exec and logs on Pods."),
		"faults":     several(enum(append(AllFaults(), "all", "none")...)).doc("The faults that may strike: all (default), none, or a list."),
		"runs":       countShape.doc("How many seeds to run. Default: 100."),
		"workloads":  enum(outcomes...).doc("What becomes of every workload that no step decides on. Default: ready."),
		"statuses":   several(statusShape()).doc("Stand-ins for other operators: the status that the objects of a kind get."),
		"within":     durationShape.doc("Virtual time allowed for settling. Default: 1h."),
		"steps":      array(stepShape(true)).doc("What the user does, in order. A step races with the operators unless settle comes before it."),
		"explore": closed(shapes{
			"samples":   manifestShape.doc("The objects to create, edit and delete."),
			"namespace": textShape.doc("Where to create the samples that name no namespace. Unlike default, it is sometimes deleted."),
			"upgrades":  several(nameShape).doc("The versions that a lifecycle may upgrade to, in order."),
			"maxSteps":  countShape.doc("The most steps after the creation of the samples, not counting settles. Default: 8."),
		}, "samples").doc("Generates a lifecycle for each seed, which follows the steps."),
		"script": several(departureShape()).doc("Faults and orderings that apply to every seeded run."),
		"rules": several(closed(shapes{
			"name":       textShape.doc("The property's name."),
			"kind":       textShape.doc("Evaluate the rule for each object of this kind, as self."),
			"always":     typed("string", "boolean").doc("CEL that must hold at every moment."),
			"eventually": typed("string", "boolean").doc("CEL that must hold once things have settled."),
		}, "name")).doc("Properties of your own, in CEL."),
		"sameOutcome": booleanShape.doc("Judge same-outcome even where steps race."),
		"strict":      booleanShape.doc("Let a warning fail the run."),
		"waive": several(closed(shapes{
			"property": property.doc("A built-in property, a rule's name, or custom/NAME."),
			"kind":     textShape.doc("Waive only for objects of this kind."),
			"name":     textShape.doc("Waive only for objects of this name."),
			"message":  textShape.doc("Waive only violations whose message contains this."),
			"reason":   textShape.doc("Why the violation is acceptable."),
		}, "property", "reason")).doc("Violations to accept."),
		"expect": closed(shapes{
			"violation": property.doc("The property that must break."),
			"message":   textShape.doc("Text that the violation's message must contain."),
		}, "violation").doc("Makes the scenario document a bug: it passes only if the violation is found."),
	}, "apiVersion", "kind", "metadata")
}

func targetShape(more shapes) shape {
	properties := shapes{
		"apiVersion": textShape.doc("The object's apiVersion."),
		"kind":       textShape.doc("The object's kind."),
		"namespace":  textShape.doc("The object's namespace, if it is not default."),
		"name":       textShape.doc("The object's name. A final * stands for any ending."),
	}
	maps.Copy(properties, more)
	return closed(properties, "apiVersion", "kind", "name")
}

func stepShape(outermost bool) shape {
	nothing := anyOf(closed(nil), typed("null"))
	workload := targetShape(shapes{
		"kind":    enum(slices.Sorted(maps.Keys(workloadVersions))...).doc("The workload's kind."),
		"outcome": enum(outcomes...).doc("Become ready and complete, become ready and keep running, stay as it is, or fail."),
	})
	workload.Required = []string{"kind", "name", "outcome"}
	properties := shapes{
		"apply":   manifestShape.doc("Create or update objects, as kubectl apply does."),
		"install": manifestShape.doc("Apply objects that teardown leaves in place."),
		"patch":   patchShape().doc("Patch an object."),
		"delete": targetShape(shapes{
			"propagation": enum(propagations...).doc("What happens to dependents. Default: Background."),
		}).doc("Delete an object without waiting. A missing object is fine."),
		"settle": nothing.doc("Pause faults until nothing changes any more."),
		"timer":  nothing.doc("Let time pass until the next requeue timer that is too far off for settle to wait for."),
		"wait":   durationShape.doc("Let virtual time pass."),
		"assert": manifestShape.doc("Settle, then demand that a partial object matches."),
		"absent": targetShape(nil).doc("Settle, then demand that an object does not exist."),
		"await":  manifestShape.doc("Wait, without settling, until a partial object matches."),
		"consistently": closed(shapes{
			"for":    durationShape.doc("How long it must match."),
			"object": manifestShape.doc("A partial object."),
		}, "for", "object").doc("Demand that a partial object matches for a while."),
		"restart":   anyOf(nameShape, nothing).doc("Restart an operator, or with {} all of them."),
		"upgrade":   nameShape.doc("Stop the running version, then start name@version."),
		"uninstall": nameShape.doc("Stop an operator for good."),
		"remote": closed(shapes{
			"method":  enum(methods...).doc("The HTTP method."),
			"url":     textShape.doc("https://host/path"),
			"headers": typed("object").doc("The request's headers."),
			"body":    shape{}.doc("The body, sent as JSON."),
		}, "method", "url").doc("Call a remote behind the operators' backs."),
		"workload": workload.doc("Decide what becomes of a Deployment, StatefulSet, DaemonSet, Job, CronJob or Pod."),
		"tamper": closed(shapes{
			"do":   enum(deeds...).doc("Delete or edit a child or a remote resource, or put someone else's object in a deleted child's place."),
			"pick": countShape.doc("Which of those that qualify, counted round and round. Default: 1."),
		}, "do").doc("Settle, act behind the operators' backs, and settle again."),
		"unusual":  booleanShape.doc("What goes wrong from this step on is a warning."),
		"refused":  textShape.doc("The step must fail, with this in its error."),
		"optional": booleanShape.doc("The step may fail."),
	}
	if outermost {
		properties["alongside"] = closed(shapes{
			"name":  textShape.doc("The actor's name in reports."),
			"steps": array(stepShape(false)).doc("What the actor does."),
		}, "name", "steps").doc("Start another actor, whose steps race with those that follow.")
	}
	return anyOf(closed(properties), enum(Settle))
}

func patchShape() shape {
	return targetShape(shapes{
		"merge":     typed("object").doc("A JSON merge patch."),
		"strategic": typed("object").doc("A strategic merge patch, for built-in kinds."),
		"json": array(closed(shapes{
			"op":    enum(operations...).doc("The operation."),
			"path":  textShape.doc("A JSON pointer."),
			"from":  textShape.doc("The source of a move or copy."),
			"value": shape{}.doc("The value to add, put in place or test for."),
		}, "op", "path")).doc("A JSON patch."),
		"subresource": enum("status", "scale").doc("Patch this subresource."),
	})
}

func departureShape() shape {
	move := closed(shapes{
		"actor":  textShape.doc("Who moves, as in a report. * stands for any text."),
		"action": textShape.doc("What they do, as in a report. * stands for any text."),
		"nth":    countShape.doc("Which of the matching moves. Default: the first."),
	})
	return closed(shapes{
		"fault": enum(AllFaults()...).doc("A fault to inject."),
		"as":    anyOf(enum(allManners()...), countShape).doc("The fault's manner."),
		"at":    move.doc("The move that the fault strikes."),
		"for":   durationShape.doc("The length of an outage, a slow call or a hold."),
		"hold":  move.doc("A move to keep waiting."),
		"until": move.doc("The move that ends the hold."),
		"early": move.doc("A step that does not wait for things to settle."),
		"after": move.doc("The move right after which the early step starts."),
		"lag":   durationShape.doc("Delays every watch event."),
	})
}

var remoteDescriptions = map[string]string{
	"collections": "The kinds of resource that the API holds.",
	"rateLimit":   "Answer 429 past so many requests in a period.",
	"name":        "A name for reports, and for other collections to refer to.",
	"path":        "Where the collection is listed and added to. A child's path holds {parent}.",
	"ids":         "Who picks a resource's ID: server (default) or client.",
	"parent":      "The collection that owns these resources.",
	"auth":        "Answer 401 to a request without this header.",
	"header":      "The header's name.",
	"value":       "The value that the header must have. Default: any.",
	"idField":     "The field that holds a resource's ID. Default: id.",
	"numericIDs":  "Write the server's IDs as JSON numbers.",
	"unique":      "A field in which the resources under one path must differ.",
	"listField":   "The field of a list reply that holds the resources. Default: items.",
	"cascade":     "Delete these resources with their parent.",
	"pageSize":    "The most resources in one page of a list.",
	"readLag":     "How long a write stays invisible to reads.",
	"requests":    "How many requests each period allows.",
	"per":         "The length of a period.",
}

func remoteShape() shape {
	remote := shapeOf(reflect.TypeFor[fakeremote.API]())
	remote.Properties["hosts"] = several(textShape).doc("The host names that reach this API.")
	remote.Properties["fake"] = enum(fakes.Names()...).doc("A fake that ships with reconsim, in place of collections.")
	remote.Properties["server"] = serverShape()
	addOpenAPI(remote)
	remote.AnyOf = []shape{{Required: []string{"hosts"}}, {Required: []string{"fake"}}}
	return remote
}

// shapeOf describes what reader.fill accepts for a type.
func shapeOf(t reflect.Type) shape {
	switch {
	case t == reflect.TypeFor[metav1.Duration]():
		return durationShape
	case t == reflect.TypeFor[json.RawMessage]():
		return shape{}
	case t.Kind() == reflect.Pointer:
		return shapeOf(t.Elem())
	case t.Kind() == reflect.Slice:
		return several(shapeOf(t.Elem()))
	case t.Kind() == reflect.Struct:
		properties := shapes{}
		names, fields := jsonFields(t)
		for i, name := range names {
			properties[name] = shapeOf(fields[i].Type).doc(remoteDescriptions[name])
		}
		return closed(properties)
	case t.Kind() == reflect.String:
		return textShape
	case t.Kind() == reflect.Bool:
		return booleanShape
	case reflect.Zero(t).CanInt():
		return typed("integer")
	default:
		return shape{}
	}
}
