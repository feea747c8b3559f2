package custom

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/webhook"
)

const conversionTimeout = 30 * time.Second

func (r *rules) Convert(ctx context.Context, client *webhook.Client, objs []resource.Object) ([]resource.Object, error) {
	converted := make([]resource.Object, len(objs))
	for i, obj := range objs {
		c := obj.DeepCopyObject().(*resource.Custom)
		c.TypeMeta = r.header
		converted[i] = c
	}
	// An object with no name and no content is the blank that managed fields start from.
	blank := len(objs) == 1 && objs[0].GetName() == "" && len(objs[0].(*resource.Custom).Content) == 0
	if r.t.ConvertsRemotely && !blank {
		from := objs[0].GetObjectKind().GroupVersionKind()
		answers, err := r.askWebhook(ctx, client, objs)
		if err != nil {
			return nil, fmt.Errorf("conversion webhook for %v failed: %w", from, err)
		}
		if len(answers) != len(objs) {
			return nil, fmt.Errorf("conversion webhook for %v returned %d objects, expected %d", from, len(answers), len(objs))
		}
		for i, answer := range answers {
			if err := adopt(converted[i].(*resource.Custom), answer.Raw); err != nil {
				return nil, fmt.Errorf("conversion webhook for %v returned invalid object: %w", from, err)
			}
		}
	}
	for _, obj := range converted {
		if _, err := r.prune(obj.(*resource.Custom).Content); err != nil {
			return nil, err
		}
	}
	return converted, nil
}

func (r *rules) askWebhook(ctx context.Context, client *webhook.Client, objs []resource.Object) ([]runtime.RawExtension, error) {
	config := r.definition.CRD.Spec.Conversion.Webhook
	known := slices.IndexFunc(config.ConversionReviewVersions, func(v string) bool { return v == "v1" || v == "v1beta1" })
	if known < 0 {
		return nil, errors.New("no supported conversion review versions")
	}
	// Both versions of the review have the same fields.
	question := apiextensionsv1.ConversionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/" + config.ConversionReviewVersions[known], Kind: "ConversionReview"},
		Request:  &apiextensionsv1.ConversionRequest{UID: client.NextUID(), DesiredAPIVersion: r.header.APIVersion},
	}
	for _, obj := range objs {
		raw, err := resource.JSON(obj)
		if err != nil {
			return nil, err
		}
		question.Request.Objects = append(question.Request.Objects, runtime.RawExtension{Raw: raw})
	}
	body, err := json.Marshal(question)
	if err != nil {
		return nil, err
	}
	to := webhook.Endpoint{URL: ptr.Deref(config.ClientConfig.URL, ""), CABundle: client.ConverterCA(r.definition.CRD.Name)}
	if service := config.ClientConfig.Service; service != nil {
		to.URL = webhook.ServiceURL(service.Namespace, service.Name, service.Port, service.Path)
	}
	if body, err = client.Post(ctx, to, conversionTimeout, body); err != nil {
		return nil, err
	}
	var answer apiextensionsv1.ConversionReview
	if err := utiljson.Unmarshal(body, &answer); err != nil {
		return nil, err
	}
	if err := checkAnswer(&question, &answer); err != nil {
		return nil, err
	}
	return answer.Response.ConvertedObjects, nil
}

func checkAnswer(question, answer *apiextensionsv1.ConversionReview) error {
	strict := question.GroupVersionKind().Version == "v1"
	response := answer.Response
	switch {
	case strict && answer.TypeMeta != question.TypeMeta:
		return fmt.Errorf("expected webhook response of %v, got %v", question.GroupVersionKind(), answer.GroupVersionKind())
	case response == nil:
		return errors.New("no response provided")
	case strict && response.UID != question.Request.UID:
		return fmt.Errorf("expected response.uid=%q, got %q", question.Request.UID, response.UID)
	case response.Result.Status == metav1.StatusSuccess:
		return nil
	case response.Result.Message != "":
		return errors.New(response.Result.Message)
	}
	return fmt.Errorf("response.result.status was '%s', not 'Success'", response.Result.Status)
}

// adopt takes from a webhook's answer what it may change: content, labels and annotations.
func adopt(obj *resource.Custom, raw []byte) error {
	var answer unstructured.Unstructured
	if err := answer.UnmarshalJSON(raw); err != nil {
		return err
	}
	switch {
	case answer.GetAPIVersion() != obj.APIVersion:
		return fmt.Errorf("invalid groupVersion (expected %v, received %v)", obj.APIVersion, answer.GetAPIVersion())
	case answer.GetKind() != obj.Kind:
		return fmt.Errorf("invalid kind (expected %v, received %v)", obj.Kind, answer.GetKind())
	case answer.GetName() != obj.Name:
		return fmt.Errorf("must have the same name: %v != %v", obj.Name, answer.GetName())
	case answer.GetNamespace() != obj.Namespace:
		return fmt.Errorf("must have the same namespace: %v != %v", obj.Namespace, answer.GetNamespace())
	case answer.GetUID() != obj.UID:
		return fmt.Errorf("must have the same UID: %v != %v", obj.UID, answer.GetUID())
	}
	var errs field.ErrorList
	if labels := answer.GetLabels(); !maps.Equal(labels, obj.Labels) {
		obj.Labels, errs = labels, metavalidation.ValidateLabels(labels, field.NewPath("metadata", "labels"))
	}
	if annotations := answer.GetAnnotations(); !maps.Equal(annotations, obj.Annotations) {
		obj.Annotations = annotations
		errs = append(errs, apivalidation.ValidateAnnotations(annotations, field.NewPath("metadata", "annotation"))...)
	}
	resource.StripHeader(answer.Object)
	obj.Content = answer.Object
	return errs.ToAggregate()
}
