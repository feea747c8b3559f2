package pod

import (
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// Files is a file system, by paths that have no leading slash. A folder's ends in one.
type Files map[string][]byte

const home = "/home/nonroot"

// certificateDirs are where controller-runtime and its elders look, unless they are told.
var certificateDirs = []string{"/tmp/k8s-webhook-server/serving-certs", "/tmp/k8s-metrics-server/serving-certs"}

func (f Files) put(dir string, data map[string][]byte) {
	f[path.Join("/", dir)[1:]+"/"] = nil
	for name, content := range data {
		f[path.Join("/", dir, name)[1:]] = content
	}
}

// Files returns what the container sees as the cluster is now.
func (p *Pod) Files() (Files, error) {
	files := Files{}
	files.put(home, nil)
	files.put("/dev", Files{"null": nil})
	files.put("/etc", Files{"hosts": []byte("127.0.0.1 localhost\n"), "resolv.conf": []byte("search .\nnameserver 192.0.2.53\n")})
	files.put("/var/run/secrets/kubernetes.io/serviceaccount", Files{
		"token": p.token(), "namespace": []byte(p.object.Namespace), "ca.crt": certificate()[corev1.TLSCertKey],
	})
	files.put("/tmp", nil)
	if p.container.WorkingDir != "" {
		files.put(p.container.WorkingDir, nil)
	}
	p.sources = map[source]string{}
	mounted := map[string]bool{}
	for _, mount := range p.container.VolumeMounts {
		at := slices.IndexFunc(p.object.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })
		data := Files{}
		if at >= 0 {
			if err := p.fill(data, p.object.Spec.Volumes[at].VolumeSource); err != nil {
				return nil, fmt.Errorf("the volume %s: %w", mount.Name, err)
			}
		}
		files.mount(mount, data)
		mounted[path.Clean(mount.MountPath)] = true
	}
	for _, dir := range certificateDirs {
		if !mounted[dir] {
			files.put(dir, certificate())
		}
	}
	return files, nil
}

func (f Files) mount(at corev1.VolumeMount, data Files) {
	if content, isFile := data[at.SubPath]; isFile {
		f.put(path.Dir(at.MountPath), Files{path.Base(at.MountPath): content})
		return
	}
	f.put(at.MountPath, nil)
	for name, content := range data {
		if rest, within := strings.CutPrefix(name, strings.TrimPrefix(path.Clean(at.SubPath)+"/", "./")); within {
			f.put(at.MountPath, Files{rest: content})
		}
	}
}

// fill adds the files of a volume. Other kinds than these are empty folders.
func (p *Pod) fill(data Files, v corev1.VolumeSource) error {
	switch {
	case v.Secret != nil:
		return p.project(data, source{secrets, v.Secret.SecretName}, v.Secret.Items, v.Secret.Optional)
	case v.ConfigMap != nil:
		return p.project(data, source{configMaps, v.ConfigMap.Name}, v.ConfigMap.Items, v.ConfigMap.Optional)
	case v.DownwardAPI != nil:
		return p.describe(data, v.DownwardAPI.Items)
	case v.Projected == nil:
		return nil
	}
	for _, part := range v.Projected.Sources {
		var err error
		switch {
		case part.Secret != nil:
			err = p.project(data, source{secrets, part.Secret.Name}, part.Secret.Items, part.Secret.Optional)
		case part.ConfigMap != nil:
			err = p.project(data, source{configMaps, part.ConfigMap.Name}, part.ConfigMap.Items, part.ConfigMap.Optional)
		case part.DownwardAPI != nil:
			err = p.describe(data, part.DownwardAPI.Items)
		case part.ServiceAccountToken != nil:
			data[part.ServiceAccountToken.Path] = p.token()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// project adds the keys of a Secret or a ConfigMap. A Secret that the manifests require
// and do not bring is one that something else issues, so it holds a certificate.
func (p *Pod) project(data Files, from source, items []corev1.KeyToPath, optional *bool) error {
	p.sources[from] = p.version(from)
	keys, err := p.read(from, optional)
	if err != nil && from.resource == secrets {
		keys, err = certificate(), nil
	}
	if len(items) == 0 {
		for key, content := range keys {
			data[key] = content
		}
	}
	for _, item := range items {
		if content, found := keys[item.Key]; found {
			data[item.Path] = content
		} else if err == nil && !ptr.Deref(optional, false) {
			err = fmt.Errorf("%s has no key %q", p.name(from), item.Key)
		}
	}
	return err
}

func (p *Pod) describe(data Files, items []corev1.DownwardAPIVolumeFile) error {
	for _, item := range items {
		value, err := p.downward(item.FieldRef, item.ResourceFieldRef)
		if err != nil {
			return err
		}
		data[item.Path] = []byte(value)
	}
	return nil
}

// Stale reports whether a mounted object has changed since Files read it.
func (p *Pod) Stale() bool {
	for from, version := range p.sources {
		if p.version(from) != version {
			return true
		}
	}
	return false
}
