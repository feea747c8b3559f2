package builtin

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

var dataPath = field.NewPath("data")

var configMaps = hooks[*corev1.ConfigMap]{
	check: func(c *corev1.ConfigMap) field.ErrorList {
		errs, text := checkKeys(dataPath, c.Data)
		for _, key := range slices.Sorted(maps.Keys(c.BinaryData)) {
			if _, ok := c.Data[key]; ok {
				errs = append(errs, field.Invalid(dataPath.Key(key), key, "duplicate of key present in binaryData"))
			}
		}
		more, binary := checkKeys(field.NewPath("binaryData"), c.BinaryData)
		if errs = append(errs, more...); text+binary > corev1.MaxSecretSize {
			errs = append(errs, field.TooLong(field.NewPath(""), "", corev1.MaxSecretSize))
		}
		return errs
	},
	checkUpdate: func(c, old *corev1.ConfigMap) field.ErrorList {
		if !ptr.Deref(old.Immutable, false) {
			return nil
		}
		return slices.Concat(sealed("immutable", ptr.Deref(c.Immutable, false)), sealed("data", maps.Equal(c.Data, old.Data)),
			sealed("binaryData", maps.EqualFunc(c.BinaryData, old.BinaryData, bytes.Equal)))
	},
	columns: []string{"Data"},
	cells:   func(c *corev1.ConfigMap) []any { return []any{int64(len(c.Data) + len(c.BinaryData))} },
}

var secrets = hooks[*corev1.Secret]{
	defaults: func(s *corev1.Secret) {
		fill(&s.Type, corev1.SecretTypeOpaque)
		if len(s.StringData) > 0 && s.Data == nil {
			s.Data = map[string][]byte{}
		}
		for key, value := range s.StringData {
			s.Data[key] = []byte(value)
		}
		s.StringData = nil
	},
	check: func(s *corev1.Secret) field.ErrorList {
		errs, size := checkKeys(dataPath, s.Data)
		if size > corev1.MaxSecretSize {
			errs = append(errs, field.TooLong(dataPath, "", corev1.MaxSecretSize))
		}
		return append(errs, checkSecretType(s)...)
	},
	checkUpdate: func(s, old *corev1.Secret) field.ErrorList {
		errs := immutable(field.NewPath("type"), s.Type, old.Type)
		if !ptr.Deref(old.Immutable, false) {
			return errs
		}
		return slices.Concat(errs, sealed("immutable", ptr.Deref(s.Immutable, false)), sealed("data", maps.EqualFunc(s.Data, old.Data, bytes.Equal)))
	},
	fields:  func(s *corev1.Secret) fields.Set { return fields.Set{"type": string(s.Type)} },
	columns: []string{"Type", "Data"},
	cells:   func(s *corev1.Secret) []any { return []any{string(s.Type), int64(len(s.Data))} },
}

func checkKeys[T string | []byte](path *field.Path, data map[string]T) (errs field.ErrorList, size int) {
	for _, key := range slices.Sorted(maps.Keys(data)) {
		errs = append(errs, invalid(path.Key(key), key, utilvalidation.IsConfigMapKey(key))...)
		size += len(data[key])
	}
	return errs, size
}

func sealed(name string, unchanged bool) field.ErrorList {
	if unchanged {
		return nil
	}
	return field.ErrorList{field.Forbidden(field.NewPath(name), "field is immutable when `immutable` is set")}
}

func checkSecretType(s *corev1.Secret) field.ErrorList {
	needs := func(key string) field.ErrorList {
		_, present := s.Data[key]
		return required(dataPath.Key(key), present)
	}
	needsJSON := func(key string) field.ErrorList {
		if err := json.Unmarshal(s.Data[key], &map[string]any{}); needs(key) == nil && err != nil {
			return field.ErrorList{field.Invalid(dataPath.Key(key), "<secret contents redacted>", err.Error())}
		}
		return needs(key)
	}
	switch s.Type {
	case corev1.SecretTypeServiceAccountToken:
		return required(field.NewPath("metadata", "annotations").Key(corev1.ServiceAccountNameKey), s.Annotations[corev1.ServiceAccountNameKey] != "")
	case corev1.SecretTypeDockercfg:
		return needsJSON(corev1.DockerConfigKey)
	case corev1.SecretTypeDockerConfigJson:
		return needsJSON(corev1.DockerConfigJsonKey)
	case corev1.SecretTypeBasicAuth:
		if either := append(needs(corev1.BasicAuthUsernameKey), needs(corev1.BasicAuthPasswordKey)...); len(either) == 2 {
			return either
		}
	case corev1.SecretTypeSSHAuth:
		return required(dataPath.Key(corev1.SSHAuthPrivateKey), len(s.Data[corev1.SSHAuthPrivateKey]) > 0)
	case corev1.SecretTypeTLS:
		return append(needs(corev1.TLSCertKey), needs(corev1.TLSPrivateKeyKey)...)
	}
	return nil
}
