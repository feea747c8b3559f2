package pod

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	"github.com/reconsim/reconsim/internal/operator/network"
)

// variables returns the container's environment. Nothing comes from the machine's.
func (p *Pod) variables(added map[string]string) (map[string]string, error) {
	env := map[string]string{
		"HOME": home, "HOSTNAME": p.object.Name, "PATH": "/usr/local/bin:/usr/bin:/bin",
		"KUBERNETES_SERVICE_HOST": network.APIHost, "KUBERNETES_SERVICE_PORT": "443",
	}
	for _, from := range p.container.EnvFrom {
		var data map[string][]byte
		var err error
		if ref := from.SecretRef; ref != nil {
			data, err = p.read(source{secrets, ref.Name}, ref.Optional)
		} else if ref := from.ConfigMapRef; ref != nil {
			data, err = p.read(source{configMaps, ref.Name}, ref.Optional)
		}
		if err != nil {
			return nil, fmt.Errorf("envFrom: %w", err)
		}
		for key, value := range data {
			env[from.Prefix+key] = string(value)
		}
	}
	for _, v := range p.container.Env {
		if _, replaced := added[v.Name]; replaced {
			env[v.Name] = added[v.Name]
		} else if value, set, err := p.valueOf(v, env); err != nil {
			return nil, fmt.Errorf("the variable %s: %w", v.Name, err)
		} else if set {
			env[v.Name] = value
		}
	}
	maps.Copy(env, added)
	return env, nil
}

func (p *Pod) valueOf(v corev1.EnvVar, earlier map[string]string) (value string, set bool, err error) {
	switch from := v.ValueFrom; {
	case from == nil:
		return expand(v.Value, earlier), true, nil
	case from.SecretKeyRef != nil:
		return p.key(source{secrets, from.SecretKeyRef.Name}, from.SecretKeyRef.Key, from.SecretKeyRef.Optional)
	case from.ConfigMapKeyRef != nil:
		return p.key(source{configMaps, from.ConfigMapKeyRef.Name}, from.ConfigMapKeyRef.Key, from.ConfigMapKeyRef.Optional)
	default:
		value, err = p.downward(from.FieldRef, from.ResourceFieldRef)
		return value, true, err
	}
}

func (p *Pod) key(from source, key string, optional *bool) (string, bool, error) {
	data, err := p.read(from, optional)
	value, set := data[key]
	if err == nil && !set && !ptr.Deref(optional, false) {
		err = fmt.Errorf("%s has no key %q", p.name(from), key)
	}
	return string(value), set, err
}

// downward returns what the downward API says of the Pod.
func (p *Pod) downward(field *corev1.ObjectFieldSelector, amount *corev1.ResourceFieldSelector) (string, error) {
	if amount != nil {
		return p.amount(amount), nil
	}
	o := &p.object
	path, key, keyed := strings.Cut(strings.TrimSuffix(ptr.Deref(field, corev1.ObjectFieldSelector{}).FieldPath, "']"), "['")
	if entries, isMap := map[string]map[string]string{"metadata.labels": o.Labels, "metadata.annotations": o.Annotations}[path]; isMap {
		if keyed {
			return entries[key], nil
		}
		var lines []string
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			lines = append(lines, key+"="+strconv.Quote(entries[key]))
		}
		return strings.Join(lines, "\n"), nil
	}
	value, known := map[string]string{
		"metadata.name": o.Name, "metadata.namespace": o.Namespace, "metadata.uid": string(o.UID),
		"spec.nodeName": node, "spec.serviceAccountName": o.Spec.ServiceAccountName,
		"status.podIP": address, "status.podIPs": address, "status.hostIP": address, "status.hostIPs": address,
	}[path]
	if !known {
		return "", fmt.Errorf("the downward API has no field %q", path)
	}
	return value, nil
}

// allocatable stands for a limit that the container does not set.
var allocatable = corev1.ResourceList{
	corev1.ResourceCPU: resource.MustParse("2"), corev1.ResourceMemory: resource.MustParse("8Gi"), corev1.ResourceEphemeralStorage: resource.MustParse("100Gi"),
}

func (p *Pod) amount(of *corev1.ResourceFieldSelector) string {
	list, name, _ := strings.Cut(of.Resource, ".")
	quantity := p.container.Resources.Requests[corev1.ResourceName(name)]
	if list == "limits" {
		if quantity = p.container.Resources.Limits[corev1.ResourceName(name)]; quantity.IsZero() {
			quantity = allocatable[corev1.ResourceName(name)]
		}
	}
	divisor := 1000.0
	if !of.Divisor.IsZero() {
		divisor = float64(of.Divisor.MilliValue())
	}
	return strconv.FormatInt(int64(math.Ceil(float64(quantity.MilliValue())/divisor)), 10)
}
