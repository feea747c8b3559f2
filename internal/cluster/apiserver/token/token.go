// Package token writes and reads the tokens of service accounts.
//
// A token has the form and the claims of a real one, so that clients can read
// its subject and expiry. Its last part is a digest and no signature: the same
// claims always give the same token, and it proves nothing to anybody else.
package token

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"strings"

	"k8s.io/apimachinery/pkg/types"
)

// Issuer names the cluster, and is the audience of its API server.
const Issuer = "https://kubernetes.default.svc.cluster.local"

// Claims is what a token says. Times are in seconds since 1970.
type Claims struct {
	Audiences []string `json:"aud"`
	Expiry    int64    `json:"exp"`
	IssuedAt  int64    `json:"iat"`
	Issuer    string   `json:"iss"`
	ID        string   `json:"jti"`
	Objects   Objects  `json:"kubernetes.io"`
	NotBefore int64    `json:"nbf"`
	Subject   string   `json:"sub"`
}

// Objects are those that a token is tied to.
type Objects struct {
	Namespace string `json:"namespace"`
	Node      *Ref   `json:"node,omitempty"`
	Pod       *Ref   `json:"pod,omitempty"`
	Secret    *Ref   `json:"secret,omitempty"`
	Account   Ref    `json:"serviceaccount"`
}

// Ref names one object.
type Ref struct {
	Name string    `json:"name"`
	UID  types.UID `json:"uid,omitempty"`
}

var (
	encoding = base64.RawURLEncoding
	header   = encoding.EncodeToString([]byte(`{"alg":"RS256","kid":"reconsim"}`)) + "."
)

// Write returns the token that makes the claims.
func Write(c Claims) (string, error) {
	payload, err := json.Marshal(c)
	return seal(encoding.EncodeToString(payload)), err
}

func seal(payload string) string {
	digest := sha256.Sum256([]byte(header + payload))
	return header + payload + "." + encoding.EncodeToString(digest[:])
}

// Read returns the claims of a token, or false if Write did not make it.
func Read(text string) (c Claims, ok bool) {
	rest, ours := strings.CutPrefix(text, header)
	payload, _, _ := strings.Cut(rest, ".")
	if !ours || seal(payload) != text {
		return c, false
	}
	decoded, err := encoding.DecodeString(payload)
	return c, err == nil && json.Unmarshal(decoded, &c) == nil
}
