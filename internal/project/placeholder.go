package project

import (
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"math/big"
	"path"
	"strings"
	"sync"
	"time"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// object makes the Secret or ConfigMap that a reference names.
func (r reference) object() *object {
	o, keys, at := newObject("v1", r.kind, r.namespace, r.name), r.keys, "data"
	if r.kind == "Secret" {
		at = "stringData"
		if len(keys) == 0 {
			keys = []string{"password", "token", "username"}
		}
	}
	data := map[string]any{}
	for _, key := range keys {
		if data[key] = placeholder(key); r.holdsCertificates && path.Ext(key) != ".key" {
			data[key], _ = keyPair()
		}
	}
	if len(data) > 0 {
		o.Object[at] = data
	}
	return o
}

// placeholder returns a value of the form that a key's name suggests.
func placeholder(key string) string {
	certificate, privateKey := keyPair()
	switch extension := path.Ext(key); {
	case extension == ".key", strings.HasSuffix(key, "key.pem"):
		return privateKey
	case extension == ".crt", extension == ".pem":
		return certificate
	case strings.HasSuffix(key, "json"), extension == ".yaml", extension == ".yml":
		return "{}"
	}
	if text := leastString(key, shape{}); text != "example" {
		return text
	}
	return "placeholder"
}

// keyPair is a self-signed certificate and its key, in PEM. They guard nothing, and
// are the same in every process so that seeds repeat.
var keyPair = sync.OnceValues(func() (certificate, privateKey string) {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: "example.com"}, DNSNames: []string{"example.com"},
		NotBefore: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC), NotAfter: time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}
	signed, err := x509.CreateCertificate(bytes.NewReader(nil), template, template, key.Public(), key)
	utilruntime.Must(err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	utilruntime.Must(err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}))
})
