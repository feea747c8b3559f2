package apiserver

import (
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/registry/rest"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/ownership"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
)

// writeOptions is what the options of a create, an update and a patch have in common.
type writeOptions struct {
	dryRun          []string
	fieldManager    string
	fieldValidation string
}

func (o writeOptions) isDryRun() bool { return len(o.dryRun) > 0 }

func optionsHeader(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: "meta.k8s.io/v1", Kind: kind}
}

// forAdmission returns the options as a webhook is shown them.
func (o writeOptions) forAdmission(create bool) runtime.Object {
	if create {
		return &metav1.CreateOptions{TypeMeta: optionsHeader("CreateOptions"), DryRun: o.dryRun, FieldManager: o.fieldManager, FieldValidation: o.fieldValidation}
	}
	return &metav1.UpdateOptions{TypeMeta: optionsHeader("UpdateOptions"), DryRun: o.dryRun, FieldManager: o.fieldManager, FieldValidation: o.fieldValidation}
}

// writer returns the field manager of the request: the one it names, or its user agent.
func (q *request) writer(options writeOptions) ownership.Writer {
	manager := options.fieldManager
	if manager == "" {
		manager, _, _ = strings.Cut(q.http.UserAgent(), "/")
		manager = strings.Map(func(r rune) rune {
			if unicode.IsPrint(r) {
				return r
			}
			return -1
		}, manager)
		manager = strings.ToValidUTF8(manager[:min(len(manager), metavalidation.FieldManagerMaxLength)], "")
	}
	return ownership.Writer{Type: q.body, Subresource: q.Subresource, Manager: manager, Client: &q.s.webhooks}
}

// readObject decodes the body of a create or an update.
func (q *request) readObject(body []byte, options writeOptions) (resource.Object, error) {
	accepted := mediaTypes
	if q.body.Custom {
		accepted = mediaTypes[:2]
	}
	mediaType, err := q.contentType(accepted)
	if err != nil {
		return nil, err
	}
	obj, strict, err := q.body.Rules.Decode(body, mediaType)
	if err == nil {
		if err = q.judgeFields(strict, options); err != nil {
			err = &resource.DecodeError{Found: obj.GetObjectKind().GroupVersionKind(), Err: err}
		}
	}
	if err != nil {
		return nil, q.unreadable(body, err)
	}
	if found := obj.GetObjectKind().GroupVersionKind().GroupVersion(); found != q.body.GroupVersion() {
		return nil, apierrors.NewBadRequest(fmt.Sprintf(
			"the API version in the data (%s) does not match the expected API version (%s)", found, q.body.GroupVersion()))
	}
	return obj, rest.EnsureObjectNamespaceMatchesRequestNamespace(q.Namespace, obj)
}

func (q *request) unreadable(body []byte, err error) error {
	var failure *resource.DecodeError
	if errors.As(err, &failure) && failure.Found.Kind != "" {
		return apierrors.NewBadRequest(fmt.Sprintf("%s in version %q cannot be handled as a %s: %v", failure.Found.Kind, failure.Found.Version, q.body.Kind, err))
	}
	const shown = 30
	summary := string(body[:min(len(body), shown)])
	switch {
	case summary == "":
		summary = "<empty>"
	case summary[0] != '{':
		summary = hex.EncodeToString([]byte(summary))
	}
	if len(body) > shown {
		summary += " ..."
	}
	return apierrors.NewBadRequest(fmt.Sprintf("the object provided is unrecognized (must be of type %s): %v (%s)", q.body.Kind, err, summary))
}

// judgeFields treats unknown and repeated fields as fieldValidation says.
func (q *request) judgeFields(problems []error, options writeOptions) error {
	switch {
	case len(problems) == 0 || options.fieldValidation == metav1.FieldValidationIgnore:
	case options.fieldValidation == metav1.FieldValidationStrict:
		return runtime.NewStrictDecodingError(problems)
	default:
		for _, problem := range problems {
			_, lines, isYAML := strings.Cut(problem.Error(), "yaml: unmarshal errors:\n")
			if !isYAML {
				lines = problem.Error()
			}
			for line := range strings.Lines(lines) {
				q.Warn(strings.TrimSpace(line))
			}
		}
	}
	return nil
}

// checkName refuses a body that names another object than the URL does.
func (q *request) checkName(obj resource.Object) error {
	switch name := obj.GetName(); name {
	case q.Name:
		return nil
	case "":
		return apierrors.NewBadRequest(fmt.Sprintf("the name of the object (%s based on URL) was undeterminable: name must be provided", q.Name))
	default:
		return apierrors.NewBadRequest(fmt.Sprintf("the name of the object (%s) does not match the name on the URL (%s)", name, q.Name))
	}
}

// dropRepeatedOwners removes owner references that are exact copies, with a warning.
func (q *request) dropRepeatedOwners(obj resource.Object, afterAdmission bool) {
	owners := obj.GetOwnerReferences()
	if len(owners) < 2 {
		return
	}
	var kept []metav1.OwnerReference
	var repeated []string
	for _, owner := range owners {
		if slices.ContainsFunc(kept, func(k metav1.OwnerReference) bool { return k.UID == owner.UID && equality.Semantic.DeepEqual(k, owner) }) {
			repeated = append(repeated, string(owner.UID))
		} else {
			kept = append(kept, owner)
		}
	}
	if len(repeated) == 0 {
		return
	}
	obj.SetOwnerReferences(kept)
	when := ""
	if afterAdmission {
		when = " after mutating admission happens"
	}
	q.Warn(".metadata.ownerReferences contains duplicate entries" + when + "; API server dedups owner references in 1.20+, " +
		"and may reject such requests as early as 1.24; please fix your requests; duplicate UID(s) observed: " + strings.Join(repeated, ", "))
}
