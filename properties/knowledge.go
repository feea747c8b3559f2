package properties

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/reconsim/reconsim/internal/cluster/actions"
	"github.com/reconsim/reconsim/sim/trace"
)

// checksVersion reports whether the server would refuse a request if the object were not as its sender read it.
func checksVersion(call *trace.Call) bool {
	if call.Verb != "update" && call.Verb != "patch" {
		return true
	}
	var operations []struct{ Op, Path string }
	if json.Unmarshal(call.Request, &operations) != nil {
		return actions.MetadataIn(call.Request).ResourceVersion != ""
	}
	return slices.ContainsFunc(operations, func(o struct{ Op, Path string }) bool { return o.Op == "test" || o.Path == "/metadata/resourceVersion" })
}

// sameProcess reports whether two steps are of one replica of an operator.
func sameProcess(a, b *trace.Step) bool {
	one, _, _ := strings.Cut(a.Actor, "/")
	other, _, _ := strings.Cut(b.Actor, "/")
	return one == other
}
