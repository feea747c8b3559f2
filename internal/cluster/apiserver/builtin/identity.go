package builtin

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/util/cert"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
)

// Approval is the subresource through which a signing request is approved or denied.
const Approval = "approval"

// shortestLife is the least that a token or a certificate may be asked for, in seconds.
const shortestLife = 600

var tokenRequests = hooks[*authenticationv1.TokenRequest]{
	defaults: func(r *authenticationv1.TokenRequest) { fillPointer(&r.Spec.ExpirationSeconds, 3600) },
}

// CheckTokenRequest judges the spec of a request.
func CheckTokenRequest(r *authenticationv1.TokenRequest) field.ErrorList {
	return checkTokenLife(specPath.Child("expirationSeconds"), *r.Spec.ExpirationSeconds)
}

func checkTokenLife(path *field.Path, seconds int64) field.ErrorList {
	switch {
	case seconds < shortestLife:
		return field.ErrorList{field.Invalid(path, seconds, "may not specify a duration less than 10 minutes")}
	case seconds > 1<<32:
		return field.ErrorList{field.Invalid(path, seconds, "may not specify a duration larger than 2^32 seconds")}
	}
	return nil
}

type signingRequest = certificatesv1.CertificateSigningRequest

var signingRequests = hooks[*signingRequest]{
	prepare:     prepareSigningRequest,
	check:       checkSigningRequest,
	checkStatus: checkSigningStatus,
	fields:      func(r *signingRequest) fields.Set { return fields.Set{"spec.signerName": r.Spec.SignerName} },
	columns:     []string{"SignerName", "Requestor", "Condition"},
	cells: func(r *signingRequest) []any {
		state := "Pending"
		if i := slices.IndexFunc(r.Status.Conditions, isVerdict); i >= 0 {
			state = string(r.Status.Conditions[i].Type)
		}
		if len(r.Status.Certificate) > 0 {
			state += ",Issued"
		}
		return []any{r.Spec.SignerName, r.Spec.Username, state}
	},
}

// Attribute writes into a new signing request who made it. It leaves other kinds alone.
func Attribute(obj resource.Object, author user.Info) {
	if r, ok := obj.(*signingRequest); ok {
		r.Spec.Username, r.Spec.UID, r.Spec.Groups, r.Spec.Extra = author.GetName(), author.GetUID(), author.GetGroups(), map[string]certificatesv1.ExtraValue{}
		for key, values := range author.GetExtra() {
			r.Spec.Extra[key] = values
		}
	}
}

func isVerdict(c certificatesv1.CertificateSigningRequestCondition) bool {
	return c.Type == certificatesv1.CertificateApproved || c.Type == certificatesv1.CertificateDenied
}

func prepareSigningRequest(subresource string, r, old *signingRequest) {
	if old == nil {
		return
	}
	r.Spec = old.Spec
	conditions := slices.Clone(r.Status.Conditions)
	switch subresource {
	case Approval:
		r.Status.Certificate = old.Status.Certificate
	case resource.Status:
		// A signer cannot reword a verdict. Adding or removing one is left for validation to refuse.
		for i, c := range conditions {
			if had, ok := conditionOf(old, c.Type); ok && isVerdict(c) {
				conditions[i] = had
			}
		}
	default:
		return
	}
	for i := range conditions {
		c := &conditions[i]
		if had, ok := conditionOf(old, c.Type); ok && had.Status == c.Status {
			fill(&c.LastTransitionTime, had.LastTransitionTime)
		}
		fill(&c.LastTransitionTime, resource.Now())
		fill(&c.LastUpdateTime, resource.Now())
	}
	r.Status.Conditions = conditions
}

func conditionOf(r *signingRequest, kind certificatesv1.RequestConditionType) (c certificatesv1.CertificateSigningRequestCondition, ok bool) {
	for _, c := range r.Status.Conditions {
		if c.Type == kind {
			return c, true
		}
	}
	return c, false
}

var keyUsages = strings.Split("any,cert sign,client auth,code signing,content commitment,crl sign,decipher only,data encipherment,"+
	"digital signature,email protection,encipher only,ipsec end system,ipsec tunnel,ipsec user,key agreement,key encipherment,"+
	"microsoft sgc,netscape sgc,ocsp signing,s/mime,server auth,signing,timestamping", ",")

func checkSigningRequest(r *signingRequest) (errs field.ErrorList) {
	if err := checkRequestPEM(r.Spec.Request); err != nil {
		errs = append(errs, field.Invalid(specPath.Child("request"), r.Spec.Request, err.Error()))
	}
	errs = append(errs, required(specPath.Child("usages"), len(r.Spec.Usages) > 0)...)
	seen := map[certificatesv1.KeyUsage]bool{}
	for i, usage := range r.Spec.Usages {
		path := specPath.Child("usages").Index(i)
		errs = slices.Concat(errs, oneOf(path, string(usage), slices.Sorted(slices.Values(keyUsages))...), unique(path, usage, seen))
	}
	errs = append(errs, checkSignerName(specPath.Child("signerName"), r.Spec.SignerName)...)
	if seconds := r.Spec.ExpirationSeconds; seconds != nil && *seconds < shortestLife {
		errs = append(errs, field.Invalid(specPath.Child("expirationSeconds"), *seconds, "may not specify a duration less than 600 seconds (10 minutes)"))
	}
	return errs
}

func checkRequestPEM(text []byte) error {
	block, _ := pem.Decode(text)
	if block == nil || block.Type != cert.CertificateRequestBlockType {
		return errors.New("PEM block type must be CERTIFICATE REQUEST")
	}
	request, err := x509.ParseCertificateRequest(block.Bytes)
	if err != nil {
		return err
	}
	return request.CheckSignature()
}

func checkSignerName(path *field.Path, name string) field.ErrorList {
	domain, rest, _ := strings.Cut(name, "/")
	switch {
	case name == "":
		return required(path, false)
	case name == "kubernetes.io/legacy-unknown":
		return field.ErrorList{field.Invalid(path, name, "the legacy signerName is not allowed via this API version")}
	case strings.Count(name, "/") != 1:
		return field.ErrorList{field.Invalid(path, name, "must be a fully qualified domain and path of the form 'example.com/signer-name'")}
	case !strings.Contains(domain, "."):
		return field.ErrorList{field.Invalid(path, domain, "should be a domain with at least two segments separated by dots")}
	}
	errs := invalid(path, domain, utilvalidation.IsDNS1123Subdomain(domain))
	for segment := range strings.SplitSeq(rest, ".") {
		errs = append(errs, invalid(path, rest, utilvalidation.IsDNS1123Subdomain(segment))...)
	}
	return errs
}

var conditionsPath = statusPath.Child("conditions")

func checkSigningStatus(subresource string, r, old *signingRequest) (errs field.ErrorList) {
	seen := map[certificatesv1.RequestConditionType]bool{}
	for i, c := range r.Status.Conditions {
		path, allowed := conditionsPath.Index(i), []corev1.ConditionStatus{"False", "True", "Unknown"}
		if isVerdict(c) || c.Type == certificatesv1.CertificateFailed {
			allowed = allowed[1:2]
		}
		errs = slices.Concat(errs, required(path.Child("type"), c.Type != ""), requiredOneOf(path.Child("status"), c.Status, allowed...), unique(path.Child("type"), c.Type, seen))
		if isVerdict(c) && seen[certificatesv1.CertificateApproved] && seen[certificatesv1.CertificateDenied] {
			errs = append(errs, field.Invalid(conditionsPath, c.Type, "Approved and Denied conditions are mutually exclusive"))
		}
	}
	for _, kind := range []certificatesv1.RequestConditionType{certificatesv1.CertificateApproved, certificatesv1.CertificateDenied, certificatesv1.CertificateFailed} {
		switch _, had := conditionOf(old, kind); {
		case had && !seen[kind]:
			errs = append(errs, field.Forbidden(conditionsPath, fmt.Sprintf("updates may not remove a condition of type %q", kind)))
		case !had && seen[kind] && subresource != Approval && kind != certificatesv1.CertificateFailed:
			errs = append(errs, field.Forbidden(conditionsPath, fmt.Sprintf("updates may not add a condition of type %q", kind)))
		}
	}
	switch path := statusPath.Child("certificate"); {
	case bytes.Equal(r.Status.Certificate, old.Status.Certificate):
	case len(old.Status.Certificate) > 0:
		errs = append(errs, field.Forbidden(path, "updates may not modify existing certificate content"))
	default:
		if _, err := cert.ParseCertsPEM(r.Status.Certificate); err != nil {
			errs = append(errs, field.Invalid(path, "<certificate data>", "must contain at least one CERTIFICATE PEM block"))
		}
	}
	return errs
}
