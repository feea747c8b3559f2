package builtin

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
)

// This file holds the words in which every kind's rules are written. Each takes
// the path of a field first, and returns nothing if all is well.

// A syntax lists what is wrong with a piece of text.
type syntax func(string) []string

var (
	isQualifiedName syntax = utilvalidation.IsQualifiedName
	isLabel         syntax = utilvalidation.IsDNS1123Label
	isSubdomain     syntax = utilvalidation.IsDNS1123Subdomain
	isLabelValue    syntax = utilvalidation.IsValidLabelValue
	isDataKey       syntax = utilvalidation.IsConfigMapKey
	isPathSegment   syntax = func(name string) []string { return resource.NameIsPathSegment(name, false) }
)

var namePath = field.NewPath("metadata", "name")

// check judges any text, even none.
func (s syntax) check(path *field.Path, text string) field.ErrorList {
	return invalid(path, text, s(text))
}

// optional lets empty text pass.
func (s syntax) optional(path *field.Path, text string) field.ErrorList {
	if text == "" {
		return nil
	}
	return s.check(path, text)
}

// required reports empty text as missing.
func (s syntax) required(path *field.Path, text string) field.ErrorList {
	return append(required(path, text != ""), s.optional(path, text)...)
}

// invalid turns the messages of a k8s.io/apimachinery check into errors.
func invalid(path *field.Path, value any, problems []string) (errs field.ErrorList) {
	for _, problem := range problems {
		errs = append(errs, field.Invalid(path, value, problem))
	}
	return errs
}

func invalidIf[T any](path *field.Path, wrong bool, value T, why string) field.ErrorList {
	if !wrong {
		return nil
	}
	return field.ErrorList{field.Invalid(path, value, why)}
}

func forbiddenIf(path *field.Path, wrong bool, why string) field.ErrorList {
	if !wrong {
		return nil
	}
	return field.ErrorList{field.Forbidden(path, why)}
}

func missingIf(path *field.Path, missing bool, why string) field.ErrorList {
	if !missing {
		return nil
	}
	return field.ErrorList{field.Required(path, why)}
}

func required(path *field.Path, present bool) field.ErrorList { return missingIf(path, !present, "") }

// onlyIf drops errors that do not apply.
func onlyIf(applies bool, errs ...field.ErrorList) field.ErrorList {
	if !applies {
		return nil
	}
	return slices.Concat(errs...)
}

// first returns the first of several findings, each of which presumes that those before it are empty.
func first(findings ...field.ErrorList) field.ErrorList {
	for _, errs := range findings {
		if len(errs) > 0 {
			return errs
		}
	}
	return nil
}

// each judges every item of a list.
func each[T any](path *field.Path, items []T, check func(*field.Path, T) field.ErrorList) (errs field.ErrorList) {
	for i, item := range items {
		errs = append(errs, check(path.Index(i), item)...)
	}
	return errs
}

// eachKey judges every entry of a map, in order.
func eachKey[K ~string, V any](path *field.Path, entries map[K]V, check func(*field.Path, K, V) field.ErrorList) (errs field.ErrorList) {
	if len(entries) == 0 {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		errs = append(errs, check(path.Key(string(key)), key, entries[key])...)
	}
	return errs
}

// given judges an optional field if it is set.
func given[T any](path *field.Path, value *T, check func(*field.Path, T) field.ErrorList) field.ErrorList {
	if value == nil {
		return nil
	}
	return check(path, *value)
}

func oneOf[T ~string](path *field.Path, value T, allowed ...T) field.ErrorList {
	if slices.Contains(allowed, value) {
		return nil
	}
	return field.ErrorList{field.NotSupported(path, value, allowed)}
}

// requiredOneOf is oneOf for a field that has no default.
func requiredOneOf[T ~string](path *field.Path, value T, allowed ...T) field.ErrorList {
	return first(required(path, value != ""), oneOf(path, value, allowed...))
}

// optionalOneOf is oneOf for a field that may be left out.
func optionalOneOf[T ~string](path *field.Path, value *T, allowed ...T) field.ErrorList {
	if value == nil {
		return nil
	}
	return oneOf(path, *value, allowed...)
}

func notNegative[T int32 | int64](path *field.Path, value *T) field.ErrorList {
	if value == nil {
		return nil
	}
	return validation.ValidateNonnegativeField(int64(*value), path)
}

func between[T int32 | int64](path *field.Path, value *T, least, most T) field.ErrorList {
	if value == nil || least <= *value && *value <= most {
		return nil
	}
	return field.ErrorList{field.Invalid(path, *value, fmt.Sprintf("must be between %d and %d, inclusive", least, most))}
}

func immutable(path *field.Path, next, previous any) field.ErrorList {
	return validation.ValidateImmutableField(next, previous, path)
}

// unique reports a value that seen already holds, and adds it.
func unique[T comparable](path *field.Path, value T, seen map[T]bool) field.ErrorList {
	if seen[value] {
		return field.ErrorList{field.Duplicate(path, value)}
	}
	seen[value] = true
	return nil
}

// alternatives returns the JSON names of the pointers that are set in a struct of which only one should be.
func alternatives(union any) (names []string) {
	value := reflect.ValueOf(union)
	for i := range value.NumField() {
		if member := value.Field(i); member.Kind() == reflect.Pointer && !member.IsNil() {
			name, _, _ := strings.Cut(value.Type().Field(i).Tag.Get("json"), ",")
			names = append(names, name)
		}
	}
	return names
}

// exactlyOne demands that one alternative is chosen. The noun says what they are.
func exactlyOne(path *field.Path, noun string, chosen []string) (errs field.ErrorList) {
	if len(chosen) == 0 {
		return missingIf(path, true, "must specify a "+noun+" type")
	}
	for _, name := range chosen[1:] {
		errs = append(errs, field.Forbidden(path.Child(name), "may not specify more than 1 "+noun+" type"))
	}
	return errs
}

// checkLabelName demands a DNS label that is not yet in seen.
func checkLabelName(path *field.Path, name string, seen map[string]bool) field.ErrorList {
	return first(isLabel.required(path, name), unique(path, name, seen))
}

func checkSelector(path *field.Path, selector *metav1.LabelSelector) field.ErrorList {
	return metavalidation.ValidateLabelSelector(selector, metavalidation.LabelSelectorValidationOptions{}, path)
}

func checkPortNumber(path *field.Path, port int32) field.ErrorList {
	return invalid(path, port, utilvalidation.IsValidPortNum(int(port)))
}

func checkPortOrName(path *field.Path, port intstr.IntOrString) field.ErrorList {
	if port.Type == intstr.Int {
		return checkPortNumber(path, port.IntVal)
	}
	return invalid(path, port.StrVal, utilvalidation.IsValidPortName(port.StrVal))
}

func checkProtocol[T ~string](path *field.Path, protocol T) field.ErrorList {
	return requiredOneOf(path, protocol, "SCTP", "TCP", "UDP")
}

// checkIP lets pass the loose spellings that older fields still accept.
func checkIP(path *field.Path, address string) field.ErrorList {
	return utilvalidation.IsValidIPForLegacyField(path, address, false, nil)
}

func checkCIDR(path *field.Path, block string) field.ErrorList {
	return utilvalidation.IsValidCIDRForLegacyField(path, block, false, nil)
}

// checkAmount judges a number of Pods, or a percentage of them.
func checkAmount(path *field.Path, amount intstr.IntOrString) field.ErrorList {
	if amount.Type == intstr.Int {
		return notNegative(path, &amount.IntVal)
	}
	return invalid(path, amount, utilvalidation.IsValidPercent(amount.StrVal))
}

// checkShare is checkAmount for a part of the whole.
func checkShare(path *field.Path, amount intstr.IntOrString) field.ErrorList {
	return first(checkAmount(path, amount), invalidIf(path, amount.Type == intstr.String && figure(&amount) > 100, amount, "must not be greater than 100%"))
}

// figure is the number in an amount, with or without a percent sign, or 0 if there is none.
func figure(amount *intstr.IntOrString) int {
	n, _ := intstr.GetScaledValueFromIntOrPercent(amount, 100, false)
	return n
}

// A tally is one count of a status.
type tally struct {
	name  string
	count int32
}

func checkTallies(tallies ...tally) (errs field.ErrorList) {
	for _, t := range tallies {
		errs = append(errs, notNegative(statusPath.Child(t.name), &t.count)...)
	}
	return errs
}

// checkParts demands that no part is greater than the whole.
func checkParts(whole tally, parts ...tally) (errs field.ErrorList) {
	for _, part := range parts {
		if part.count > whole.count {
			errs = append(errs, field.Invalid(statusPath.Child(part.name), part.count, "cannot be greater than "+whole.name))
		}
	}
	return errs
}

// nonZero makes an optional field of one whose zero means that it is not set.
func nonZero[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

func positive[T int32 | int64](path *field.Path, value T) field.ErrorList {
	return invalidIf(path, value <= 0, value, "must be greater than 0")
}
