package pod

import (
	"encoding/base64"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"github.com/reconsim/reconsim/internal/cluster/authority"
)

// certificate returns the files of a TLS Secret. No connection uses them, but programs
// will not start without.
func certificate() Files {
	root := authority.Root()
	return Files{corev1.TLSCertKey: root.Certificate, corev1.ServiceAccountRootCAKey: root.Certificate, corev1.TLSPrivateKeyKey: root.Key}
}

// token has the form of a service account's, for programs that read who they are.
func (p *Pod) token() []byte {
	namespace, name := p.object.Namespace, p.object.Spec.ServiceAccountName
	claims := fmt.Sprintf(`{"sub":%q,"kubernetes.io":{"namespace":%q,"serviceaccount":{"name":%q}}}`, serviceaccount.MakeUsername(namespace, name), namespace, name)
	encode := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
	return []byte(encode(`{"alg":"RS256"}`) + "." + encode(claims) + "." + encode("unsigned"))
}
