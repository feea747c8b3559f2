package apiserver

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/admission"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/builtin"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/token"
)

// tokenLeeway is how long a token outlives its expiry, and the deletion of what it is tied to.
const tokenLeeway = time.Minute

// issueToken fills in the status of a TokenRequest.
func (q *request) issueToken(r *authenticationv1.TokenRequest) (err error) {
	if r.Name != "" && r.Name != q.Name {
		return apierrors.NewInvalid(r.GroupVersionKind().GroupKind(), q.Name, field.ErrorList{
			field.Invalid(field.NewPath("metadata", "name"), r.Name, "must match the service account name if specified"),
		})
	}
	account := q.s.stored(builtin.ServiceAccounts, q.Namespace, q.Name)
	if account == nil {
		return apierrors.NewNotFound(builtin.ServiceAccounts.GroupResource(), q.Name)
	}
	if errs := builtin.CheckTokenRequest(r); len(errs) > 0 {
		return apierrors.NewInvalid(r.GroupVersionKind().GroupKind(), "", errs)
	}
	now := resource.Now()
	r.Name, r.UID, r.CreationTimestamp = q.Name, account.Object.GetUID(), now
	if len(r.Spec.Audiences) == 0 {
		r.Spec.Audiences = []string{token.Issuer}
	}
	claims := token.Claims{
		Audiences: r.Spec.Audiences, Issuer: token.Issuer, Subject: serviceaccount.MakeUsername(q.Namespace, q.Name), ID: string(q.s.options.NewUID()),
		IssuedAt: now.Unix(), NotBefore: now.Unix(), Expiry: now.Unix() + *r.Spec.ExpirationSeconds,
		Objects: token.Objects{Namespace: q.Namespace, Account: token.Ref{Name: q.Name, UID: r.UID}},
	}
	if r.Spec.BoundObjectRef != nil {
		if err := q.tieToken(&claims.Objects, r.Spec.BoundObjectRef); err != nil {
			return err
		}
	}
	r.Status.ExpirationTimestamp = metav1.Unix(claims.Expiry, 0)
	r.Status.Token, err = token.Write(claims)
	return err
}

func (q *request) tieToken(objects *token.Objects, ref *authenticationv1.BoundObjectReference) error {
	gvk, tie := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind), &token.Ref{Name: ref.Name}
	t, namespace := builtin.Pods, q.Namespace
	switch gvk.GroupKind().String() {
	case "Pod":
		objects.Pod = tie
	case "Secret":
		t, objects.Secret = builtin.Secrets, tie
	case "Node":
		t, namespace, objects.Node = builtin.Nodes, "", tie
	default:
		return apierrors.NewBadRequest("cannot bind token to object of type " + gvk.String())
	}
	stored := q.s.stored(t, namespace, ref.Name)
	if stored == nil {
		return apierrors.NewNotFound(t.GroupResource(), ref.Name)
	}
	if pod, ok := stored.Object.(*corev1.Pod); ok && pod.Spec.ServiceAccountName != q.Name {
		return apierrors.NewBadRequest(fmt.Sprintf("cannot bind token for serviceaccount %q to pod running with different serviceaccount name.", q.Name))
	}
	if tie.UID = stored.Object.GetUID(); ref.UID != "" && ref.UID != tie.UID {
		return apierrors.NewConflict(schema.GroupResource{Resource: ref.Kind}, ref.Name, fmt.Errorf(
			"the UID in the bound object reference (%s) does not match the UID in record. The object might have been deleted and then recreated", ref.UID))
	}
	return nil
}

// reviewToken fills in the status of a TokenReview.
func (q *request) reviewToken(r *authenticationv1.TokenReview) error {
	if r.Spec.Token == "" {
		return apierrors.NewBadRequest("token is required for TokenReview in authentication")
	}
	r.Status = authenticationv1.TokenReviewStatus{Error: "invalid bearer token"}
	claims, ours := token.Read(r.Spec.Token)
	if !ours {
		return nil
	}
	holder, audiences, err := q.s.holderOf(claims, r.Spec.Audiences)
	if err != nil {
		r.Status.Error = fmt.Sprintf("[invalid bearer token, %v]", err)
		return nil
	}
	r.Status = authenticationv1.TokenReviewStatus{Authenticated: true, User: admission.UserInfo(holder), Audiences: audiences}
	return nil
}

// bearer returns the service account whose token the request carries, or nil if it has none that this package issued.
func (q *request) bearer() (user.Info, error) {
	claims, ours := token.Read(strings.TrimPrefix(q.http.Header.Get("Authorization"), "Bearer "))
	if !ours {
		return nil, nil
	}
	holder, _, err := q.s.holderOf(claims, nil)
	if err != nil {
		return nil, apierrors.NewUnauthorized("Unauthorized")
	}
	return holder, nil
}

// holderOf returns whom a token stands for, and which of the wanted audiences it has. By default the API server is wanted.
func (s *Server) holderOf(c token.Claims, wanted []string) (user.Info, []string, error) {
	if len(wanted) == 0 {
		wanted = []string{token.Issuer}
	}
	audiences := slices.DeleteFunc(slices.Clone(wanted), func(audience string) bool { return !slices.Contains(c.Audiences, audience) })
	if len(audiences) == 0 {
		return nil, nil, fmt.Errorf("token audiences %q is invalid for the target audiences %q", c.Audiences, wanted)
	}
	if time.Since(time.Unix(c.Expiry, 0)) > tokenLeeway {
		return nil, nil, errors.New("service account token has expired")
	}
	o := c.Objects
	if !s.upholds(builtin.ServiceAccounts, o.Namespace, &o.Account) || !s.upholds(builtin.Secrets, o.Namespace, o.Secret) ||
		!s.upholds(builtin.Pods, o.Namespace, o.Pod) || !s.upholds(builtin.Nodes, "", o.Node) {
		return nil, nil, errors.New("service account token has been invalidated")
	}
	info := serviceaccount.ServiceAccountInfo{Namespace: o.Namespace, Name: o.Account.Name, UID: string(o.Account.UID), CredentialID: "JTI=" + c.ID}
	if o.Pod != nil {
		info.PodName, info.PodUID = o.Pod.Name, string(o.Pod.UID)
	}
	if o.Node != nil {
		info.NodeName, info.NodeUID = o.Node.Name, string(o.Node.UID)
	}
	return authenticated(info.UserInfo()), audiences, nil
}

// upholds reports whether the object that a token is tied to, if any, is still there.
func (s *Server) upholds(t *resource.Type, namespace string, ref *token.Ref) bool {
	if ref == nil {
		return true
	}
	stored := s.stored(t, namespace, ref.Name)
	if stored == nil || stored.Object.GetUID() != ref.UID {
		return false
	}
	deleted := stored.Object.GetDeletionTimestamp()
	return deleted == nil || time.Since(deleted.Time) <= tokenLeeway
}
