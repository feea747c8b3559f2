package scenarios

import (
	"encoding/base64"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// successor is the version that replaced some removed ones. convert, if set, makes
// up for what differs, which is mostly defaults.
type successor struct {
	kinds, removed string
	apiVersion     string
	convert        func(object map[string]any) error
}

var successors = []successor{
	{"CustomResourceDefinition", "apiextensions.k8s.io/v1beta1", "apiextensions.k8s.io/v1", convertDefinition},
	{
		"MutatingWebhookConfiguration ValidatingWebhookConfiguration",
		"admissionregistration.k8s.io/v1beta1", "admissionregistration.k8s.io/v1", convertWebhooks,
	},
	{
		"Role ClusterRole RoleBinding ClusterRoleBinding",
		"rbac.authorization.k8s.io/v1beta1 rbac.authorization.k8s.io/v1alpha1", "rbac.authorization.k8s.io/v1", convertSubjects,
	},
	{"Deployment DaemonSet ReplicaSet StatefulSet", "apps/v1beta1 apps/v1beta2 extensions/v1beta1", "apps/v1", convertWorkload},
	{"Ingress", "extensions/v1beta1 networking.k8s.io/v1beta1", "networking.k8s.io/v1", convertIngress},
	{"NetworkPolicy", "extensions/v1beta1", "networking.k8s.io/v1", nil},
	{"PodDisruptionBudget", "policy/v1beta1", "policy/v1", nil},
	{"CronJob", "batch/v1beta1 batch/v2alpha1", "batch/v1", nil},
	{"HorizontalPodAutoscaler", "autoscaling/v2beta2", "autoscaling/v2", nil},
	{"PriorityClass", "scheduling.k8s.io/v1beta1 scheduling.k8s.io/v1alpha1", "scheduling.k8s.io/v1", nil},
	{"StorageClass CSIDriver", "storage.k8s.io/v1beta1", "storage.k8s.io/v1", nil},
}

// installable returns manifests as the API server can take them. shared is what
// is installed beside them.
func (l *loader) installable(install, shared []Object) []Object {
	return l.withoutAddOns(l.current(install), shared)
}

// current returns the objects in versions that are still served.
func (l *loader) current(objects []Object) []Object {
	objects = slices.Clone(objects)
	for i, o := range objects {
		converted, known := l.converted[o.Unstructured]
		if !known {
			var err error
			if converted, err = convert(o.Unstructured); err != nil {
				l.add(o.Pos, "%s cannot be converted from %s: %v", o.Target(), o.GetAPIVersion(), err)
			}
			l.converted[o.Unstructured], l.built[converted] = converted, l.built[o.Unstructured]
		}
		objects[i].Unstructured = converted
	}
	return objects
}

// convert returns o itself if it needs no change.
func convert(o *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if slices.ContainsFunc(clientConfigs(o), hasPlaceholderBundle) {
		o = o.DeepCopy()
		for _, config := range clientConfigs(o) {
			delete(config, "caBundle")
		}
	}
	for _, s := range successors {
		if slices.Contains(strings.Fields(s.removed), o.GetAPIVersion()) && slices.Contains(strings.Fields(s.kinds), o.GetKind()) {
			o = o.DeepCopy()
			var err error
			if s.convert != nil {
				err = s.convert(o.Object)
			}
			o.SetAPIVersion(s.apiVersion)
			return o, err
		}
	}
	return o, nil
}

// mappingsAt returns the mappings at a path, going through any lists on the way.
func mappingsAt(value any, path ...string) []map[string]any {
	switch value := value.(type) {
	case []any:
		var all []map[string]any
		for _, item := range value {
			all = append(all, mappingsAt(item, path...)...)
		}
		return all
	case map[string]any:
		if len(path) == 0 {
			return []map[string]any{value}
		}
		return mappingsAt(value[path[0]], path[1:]...)
	default:
		return nil
	}
}

func clientConfigs(o *unstructured.Unstructured) []map[string]any {
	switch o.GetKind() {
	case "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration":
		return mappingsAt(o.Object, "webhooks", "clientConfig")
	case "CustomResourceDefinition":
		return append(mappingsAt(o.Object, "spec", "conversion", "webhookClientConfig"), mappingsAt(o.Object, "spec", "conversion", "webhook", "clientConfig")...)
	default:
		return nil
	}
}

// hasPlaceholderBundle finds text such as ${CA_BUNDLE}, which a script would replace.
func hasPlaceholderBundle(config map[string]any) bool {
	bundle, _ := config["caBundle"].(string)
	_, err := base64.StdEncoding.DecodeString(bundle)
	return err != nil
}

func setDefault(object map[string]any, field string, value any) {
	if object[field] == nil {
		object[field] = value
	}
}

func convertWebhooks(object map[string]any) error {
	for _, hook := range mappingsAt(object, "webhooks") {
		setDefault(hook, "admissionReviewVersions", []any{"v1beta1"})
		setDefault(hook, "failurePolicy", "Ignore")
		setDefault(hook, "matchPolicy", "Exact")
		setDefault(hook, "timeoutSeconds", int64(30))
		if hook["sideEffects"] != "None" {
			hook["sideEffects"] = "NoneOnDryRun" // v1 has no Unknown or Some.
		}
		for _, config := range mappingsAt(hook, "clientConfig") {
			delete(config, "caBundle")
		}
	}
	return nil
}

func convertSubjects(object map[string]any) error {
	for _, subject := range mappingsAt(object, "subjects") {
		delete(subject, "apiVersion")
	}
	return nil
}

func convertWorkload(object map[string]any) error {
	for _, spec := range mappingsAt(object, "spec") {
		for _, labels := range mappingsAt(spec, "template", "metadata", "labels") {
			setDefault(spec, "selector", map[string]any{"matchLabels": labels})
		}
		delete(spec, "rollbackTo")
		delete(spec, "templateGeneration")
	}
	return nil
}

func convertIngress(object map[string]any) error {
	for _, path := range mappingsAt(object, "spec", "rules", "http", "paths") {
		setDefault(path, "pathType", "ImplementationSpecific")
	}
	for _, backend := range append(mappingsAt(object, "spec", "backend"), mappingsAt(object, "spec", "rules", "http", "paths", "backend")...) {
		if backend["serviceName"] == nil {
			continue
		}
		port := map[string]any{"number": backend["servicePort"]}
		if name, ok := backend["servicePort"].(string); ok {
			port = map[string]any{"name": name}
		}
		backend["service"] = map[string]any{"name": backend["serviceName"], "port": port}
		delete(backend, "serviceName")
		delete(backend, "servicePort")
	}
	for _, spec := range mappingsAt(object, "spec") {
		if spec["backend"] != nil {
			spec["defaultBackend"] = spec["backend"]
			delete(spec, "backend")
		}
	}
	return nil
}
