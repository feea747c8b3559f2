package bridge

import (
	"encoding/base64"
	"fmt"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconsim/reconsim/internal/cluster/link"
)

const httpsPort = 443

// hooksIn returns the parts of an object, or of a patch, that have a clientConfig.
func hooksIn(resource schema.GroupResource, content map[string]any) (hooks []map[string]any) {
	var candidates []any
	switch {
	case resource == crds:
		hook, _, _ := unstructured.NestedFieldNoCopy(content, "spec", "conversion", "webhook")
		candidates = []any{hook}
	case resource.Group == admissionGroup:
		candidates, _ = content["webhooks"].([]any)
	}
	for _, candidate := range candidates {
		if hook, _ := candidate.(map[string]any); hook["clientConfig"] != nil {
			hooks = append(hooks, hook)
		}
	}
	return hooks
}

// reroute points the webhooks in a request at the front, so that the server calls
// no other address.
func (f front) reroute(request *link.Request) error {
	resource := request.Info.Resource.GroupResource()
	if resource != crds && resource.Group != admissionGroup {
		return nil
	}
	o := request.Object()
	if o == nil {
		return nil
	}
	for _, hook := range hooksIn(resource, o.Object) {
		f.route(hook, resource != crds)
	}
	return request.SetObject(o)
}

// route keeps a webhook's own address and timeout in the path of its new one.
func (f front) route(hook map[string]any, admission bool) {
	target, ours := addressOf(hook), base64.StdEncoding.EncodeToString(f.certificate)
	config := map[string]any{"caBundle": ours}
	switch own := f.written[target]; {
	case own != nil: // The run has read the object and writes it back.
		config["url"] = target
		if bundle := text(hook, "clientConfig", "caBundle"); bundle != ours && bundle != "" {
			_ = unstructured.SetNestedField(own, bundle, "clientConfig", "caBundle") // clientConfig is a map.
		}
	case target != "":
		own = map[string]any{"clientConfig": hook["clientConfig"]}
		if text(hook, "clientConfig", "url") == "" {
			// The server would have filled this in. addressOf has found the maps.
			_ = unstructured.SetNestedField(own, number(hook, httpsPort, "clientConfig", "service", "port"), "clientConfig", "service", "port")
		}
		seconds := int64(reviewSeconds)
		if admission {
			seconds = number(hook, defaultSeconds, "timeoutSeconds")
			own["timeoutSeconds"], hook["timeoutSeconds"] = seconds, int64(reviewSeconds)
		}
		url := fmt.Sprintf("%s%s%d/%s", f.url, hookPath, seconds, strings.TrimPrefix(target, "https://"))
		config["url"], f.written[url] = url, own
	}
	hook["clientConfig"] = config
}

// asWritten returns an object with its webhooks' own settings, which is how the
// properties must see it.
func (f front) asWritten(o *stored) *unstructured.Unstructured {
	if len(hooksIn(o.resource, o.Object)) == 0 {
		return o.Unstructured
	}
	written := o.DeepCopy()
	for _, hook := range hooksIn(o.resource, written.Object) {
		maps.Copy(hook, runtime.DeepCopyJSON(f.written[addressOf(hook)]))
	}
	return written
}

// routed reports whether a stored webhook leads to the front.
func (f front) routed(hook map[string]any) bool {
	return strings.HasPrefix(addressOf(hook), f.url+hookPath) &&
		text(hook, "clientConfig", "caBundle") == base64.StdEncoding.EncodeToString(f.certificate)
}

func addressOf(hook map[string]any) string {
	field, _, _ := unstructured.NestedFieldNoCopy(hook, "clientConfig", "service")
	service, ok := field.(map[string]any)
	if !ok {
		return text(hook, "clientConfig", "url")
	}
	return fmt.Sprintf("https://%s.%s.svc:%d/%s", text(service, "name"), text(service, "namespace"),
		number(service, httpsPort, "port"), strings.TrimPrefix(text(service, "path"), "/"))
}

func text(content map[string]any, path ...string) string {
	value, _, _ := unstructured.NestedString(content, path...)
	return value
}

func number(content map[string]any, otherwise int64, path ...string) int64 {
	if value, found, _ := unstructured.NestedInt64(content, path...); found {
		return value
	}
	return otherwise
}
