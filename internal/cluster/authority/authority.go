// Package authority is the simulated cluster's certificate authority. Its keys follow from
// names, so they are the same on every machine, and protect nothing.
package authority

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"math/big"
	"net"
	"sync"
	"time"
)

// Every certificate is valid for all the time that a run or a server can see.
var (
	NotBefore = time.Unix(0, 0).UTC()
	NotAfter  = time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)
)

// Pair is a certificate and its key, in PEM.
type Pair struct{ Certificate, Key []byte }

var (
	rootKey      = sync.OnceValue(func() ed25519.PrivateKey { return ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)) })
	rootTemplate = x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: "reconsim"}, DNSNames: []string{"localhost"}, NotBefore: NotBefore, NotAfter: NotAfter,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}
)

// Root returns the authority's own certificate, which also serves localhost.
var Root = sync.OnceValue(func() Pair {
	pair, _ := sign(&rootTemplate, rootKey()) // Nothing in that template can be refused.
	return pair
})

// Request describes a certificate to issue.
type Request struct {
	// ID decides the key.
	ID         string
	CommonName string
	DNSNames   []string
	Addresses  []net.IP
	IsCA       bool
}

// Issue signs a certificate for servers and clients.
func Issue(r Request) (Pair, error) {
	seed := sha256.Sum256([]byte(r.ID))
	template := &x509.Certificate{
		SerialNumber: new(big.Int).SetBytes(seed[:16]), Subject: pkix.Name{CommonName: r.CommonName}, DNSNames: r.DNSNames, IPAddresses: r.Addresses,
		NotBefore: NotBefore, NotAfter: NotAfter, IsCA: r.IsCA, BasicConstraintsValid: true,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	if r.IsCA {
		template.KeyUsage |= x509.KeyUsageCertSign
	}
	return sign(template, ed25519.NewKeyFromSeed(seed[:]))
}

func sign(template *x509.Certificate, key ed25519.PrivateKey) (Pair, error) {
	signed, err := x509.CreateCertificate(nil, template, &rootTemplate, key.Public(), rootKey())
	if err != nil {
		return Pair{}, err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	return Pair{pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})}, err
}
