package admission

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	admissionv1 "k8s.io/api/admission/v1"
	admissionv1beta1 "k8s.io/api/admission/v1beta1"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	webhookerrors "k8s.io/apiserver/pkg/admission/plugin/webhook/errors"
	webhookrequest "k8s.io/apiserver/pkg/admission/plugin/webhook/request"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
)

// reviewRequest is an AdmissionRequest, of either version, without its two objects.
// They are spliced in afterwards, because json.Marshal would parse them again.
type reviewRequest struct {
	UID                types.UID                   `json:"uid"`
	Kind               metav1.GroupVersionKind     `json:"kind"`
	Resource           metav1.GroupVersionResource `json:"resource"`
	SubResource        string                      `json:"subResource,omitempty"`
	RequestKind        metav1.GroupVersionKind     `json:"requestKind"`
	RequestResource    metav1.GroupVersionResource `json:"requestResource"`
	RequestSubResource string                      `json:"requestSubResource,omitempty"`
	Name               string                      `json:"name,omitempty"`
	Namespace          string                      `json:"namespace,omitempty"`
	Operation          string                      `json:"operation"`
	UserInfo           authenticationv1.UserInfo   `json:"userInfo"`
	DryRun             bool                        `json:"dryRun"`
	Options            runtime.Object              `json:"options"`
}

// review asks one hook, and returns its patch if it allows the request.
func (r *Request) review(ctx context.Context, c *call, mutating bool) (patch []byte, err error) {
	name := c.hook.config.GetName()
	version, answer := reviewVersion(c.hook.config.GetAdmissionReviewVersions())
	if answer == nil {
		return nil, &callError{name, errors.New(
			"could not create admission objects: webhook does not accept known AdmissionReview versions (v1, v1beta1)")}
	}
	uid := r.Client.NextUID()
	question, err := r.encodeReview(c, version, uid)
	if err != nil {
		return nil, err
	}
	reply, err := r.Client.Post(ctx, c.hook.endpoint(), c.hook.timeout(), question)
	if err == nil {
		err = utiljson.Unmarshal(reply, answer)
	}
	if err != nil {
		return nil, &callError{name, fmt.Errorf("failed to call webhook: %w", err)}
	}
	verdict, err := webhookrequest.VerifyAdmissionResponse(uid, mutating, answer)
	if err != nil {
		return nil, &callError{name, fmt.Errorf("received invalid webhook response: %w", err)}
	}
	for _, text := range verdict.Warnings {
		r.Cluster.Warn(text)
	}
	if !verdict.Allowed {
		return nil, webhookerrors.ToStatusErr(name, verdict.Result)
	}
	if len(verdict.Patch) > 0 && verdict.PatchType != admissionv1.PatchTypeJSONPatch {
		return nil, &callError{name, fmt.Errorf("unsupported patch type %q", verdict.PatchType)}
	}
	return verdict.Patch, nil
}

// reviewVersion picks the first version that both sides know, and an answer to decode into.
func reviewVersion(accepted []string) (string, runtime.Object) {
	for _, version := range accepted {
		switch version {
		case "v1":
			return version, &admissionv1.AdmissionReview{}
		case "v1beta1":
			return version, &admissionv1beta1.AdmissionReview{}
		}
	}
	return "", nil
}

func (r *Request) encodeReview(c *call, version string, uid types.UID) ([]byte, error) {
	head, err := json.Marshal(reviewRequest{
		UID:                uid,
		Kind:               kindOf(c.body),
		Resource:           metav1.GroupVersionResource(c.version.GroupVersionResource),
		SubResource:        r.Subresource,
		RequestKind:        kindOf(r.Body),
		RequestResource:    metav1.GroupVersionResource(r.Type.GroupVersionResource),
		RequestSubResource: r.Subresource,
		Name:               r.Name,
		Namespace:          r.Namespace,
		Operation:          string(r.Operation),
		UserInfo:           UserInfo(r.User),
		DryRun:             r.DryRun,
		Options:            r.Options,
	})
	if err != nil {
		return nil, err
	}
	objects := [2][]byte{[]byte("null"), []byte("null")}
	for i, obj := range []resource.Object{c.object, c.old} {
		if obj != nil {
			if objects[i], err = r.Cluster.Encode(obj); err != nil {
				return nil, err
			}
		}
	}
	return fmt.Appendf(make([]byte, 0, len(head)+len(objects[0])+len(objects[1])+128),
		`{"kind":"AdmissionReview","apiVersion":"admission.k8s.io/%s","request":%s,"object":%s,"oldObject":%s}}`,
		version, head[:len(head)-1], objects[0], objects[1]), nil
}

// UserInfo returns a user in the form that reviews carry.
func UserInfo(u user.Info) authenticationv1.UserInfo {
	info := authenticationv1.UserInfo{Username: u.GetName(), UID: u.GetUID(), Groups: u.GetGroups()}
	for key, values := range u.GetExtra() {
		if info.Extra == nil {
			info.Extra = map[string]authenticationv1.ExtraValue{}
		}
		info.Extra[key] = values
	}
	return info
}
