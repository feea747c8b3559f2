package pod

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
)

// source is a Secret or a ConfigMap in the Pod's namespace.
type source struct{ resource, name string }

const secrets, configMaps = "secrets", "configmaps"

func (p *Pod) name(s source) string {
	return fmt.Sprintf("the %s %s/%s", map[string]string{secrets: "Secret", configMaps: "ConfigMap"}[s.resource], p.object.Namespace, s.name)
}

// version returns the resource version of a source, or "" if it does not exist.
func (p *Pod) version(s source) string {
	if o := p.cluster.Get(corev1.Resource(s.resource), p.object.Namespace, s.name); o != nil {
		return o.GetResourceVersion()
	}
	return ""
}

// read returns the data of a source, which is nil if an optional one is missing.
func (p *Pod) read(s source, optional *bool) (map[string][]byte, error) {
	o := p.cluster.Get(corev1.Resource(s.resource), p.object.Namespace, s.name)
	switch {
	case o == nil && s == source{configMaps, "kube-root-ca.crt"}:
		return map[string][]byte{"ca.crt": certificate()[corev1.TLSCertKey]}, nil
	case o == nil && ptr.Deref(optional, false):
		return nil, nil
	case o == nil:
		return nil, fmt.Errorf("%s does not exist", p.name(s))
	case s.resource == secrets:
		secret := corev1.Secret{Data: map[string][]byte{}}
		err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &secret)
		return secret.Data, err
	}
	var config corev1.ConfigMap
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &config)
	data := map[string][]byte{}
	for key, value := range config.BinaryData {
		data[key] = value
	}
	for key, value := range config.Data {
		data[key] = []byte(value)
	}
	return data, err
}
