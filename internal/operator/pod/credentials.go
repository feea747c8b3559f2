package pod

import (
	"crypto/ed25519"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"math/big"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
)

// certificate returns the files of a TLS Secret. No connection uses them, but programs
// will not start without. They are the same on every machine, and protect nothing.
var certificate = sync.OnceValue(func() Files {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: "reconsim"}, DNSNames: []string{"localhost"},
		NotBefore: time.Unix(0, 0), NotAfter: time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}
	// Both fail only for a key or a template of another kind.
	signed, _ := x509.CreateCertificate(nil, template, template, key.Public(), key)
	private, _ := x509.MarshalPKCS8PrivateKey(key)
	public := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})
	return Files{
		corev1.TLSCertKey: public, corev1.ServiceAccountRootCAKey: public,
		corev1.TLSPrivateKeyKey: pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}),
	}
})

// token has the form of a service account's, for programs that read who they are.
func (p *Pod) token() []byte {
	namespace, name := p.object.Namespace, p.object.Spec.ServiceAccountName
	claims := fmt.Sprintf(`{"sub":%q,"kubernetes.io":{"namespace":%q,"serviceaccount":{"name":%q}}}`, serviceaccount.MakeUsername(namespace, name), namespace, name)
	encode := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
	return []byte(encode(`{"alg":"RS256"}`) + "." + encode(claims) + "." + encode("unsigned"))
}
