package conformance

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var (
	uidPattern = regexp.MustCompile(`[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	// volatile lists the text that differs between any two servers.
	volatile = []struct {
		pattern *regexp.Regexp
		with    string
	}{
		{regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z| \+0000 UTC)`), "<time>"},
		{regexp.MustCompile(`127\.0\.0\.1:\d+`), "<loopback>"},
		{regexp.MustCompile(`(ResourceVersion in (?:the precondition|record) \()\d+`), "${1}<rv>"},
		{regexp.MustCompile(`(resource version: )\d+(, current: | \()\d+`), "${1}<rv>${2}<rv>"},
	}
)

// uidNames numbers UIDs in order of appearance.
type uidNames map[string]string

// scrub replaces what is volatile in text with placeholders.
func (names uidNames) scrub(text string) string {
	text = uidPattern.ReplaceAllStringFunc(text, func(uid string) string {
		if names[uid] == "" {
			names[uid] = fmt.Sprintf("<uid%d>", len(names)+1)
		}
		return names[uid]
	})
	for _, v := range volatile {
		text = v.pattern.ReplaceAllString(text, v.with)
	}
	return text
}

// objectView reduces a reply's body to what a case compares.
func objectView(obj object, managers bool) object {
	if obj["kind"] == "Status" {
		return statusView(obj)
	}
	if _, isList := obj["items"]; isList {
		names := []any{}
		for _, item := range digList(obj, "items") {
			names = append(names, dig(item, "metadata.name"))
		}
		return present(object{
			"kind": obj["kind"], "items": names,
			"more": digText(obj, "metadata.continue") != "", "remaining": dig(obj, "metadata.remainingItemCount"),
		})
	}
	view := maps.Clone(obj)
	delete(view, "apiVersion")
	delete(view, "metadata")
	if resources := digList(obj, "resources"); resources != nil {
		resources = sortedBy(resources, "name")
		for i, r := range resources {
			resources[i] = merged(r, object{"storageVersionHash": nil})
		}
		view["resources"] = resources
	}
	meta, _ := obj["metadata"].(object)
	if len(meta) == 0 {
		return view
	}
	addMetadata(view, meta, managers)
	conditions := digList(obj, "status.conditions")
	if obj["kind"] == "CustomResourceDefinition" {
		status := object{}
		for _, c := range conditions {
			status[digText(c, "type")] = dig(c, "status")
		}
		delete(view, "spec")
		view["status"] = status
	} else if len(conditions) > 0 {
		view["status"] = merged(obj["status"], object{"conditions": sortedBy(conditions, "type")})
	}
	return view
}

func statusView(status object) object {
	view := present(object{
		"kind": "Status", "status": status["status"], "reason": status["reason"],
		"message": status["message"], "uid": dig(status, "details.uid"),
	})
	for _, c := range digList(status, "details.causes") {
		view["causes"] = append(digList(view, "causes"), present(object{"reason": dig(c, "reason"), "field": dig(c, "field")}))
	}
	return view
}

func addMetadata(view, meta object, managers bool) {
	for _, key := range []string{"name", "uid", "generation", "finalizers", "ownerReferences", "labels", "annotations", "deletionGracePeriodSeconds"} {
		if value, ok := meta[key]; ok {
			view[key] = value
		}
	}
	view["deleting"] = meta["deletionTimestamp"] != nil
	prefix := digText(meta, "generateName")
	if suffix, ok := strings.CutPrefix(digText(meta, "name"), prefix); ok && prefix != "" {
		view["name"] = fmt.Sprintf("%s<%d random>", prefix, len(suffix))
	}
	if !managers {
		return
	}
	entries := []any{}
	for _, m := range digList(meta, "managedFields") {
		entries = append(entries, present(object{
			"manager": dig(m, "manager"), "operation": dig(m, "operation"),
			"subresource": dig(m, "subresource"), "fields": dig(m, "fieldsV1"),
		}))
	}
	slices.SortFunc(entries, func(a, b any) int { return cmp.Compare(encode(a), encode(b)) })
	view["managers"] = entries
}

func sortedBy(items []any, key string) []any {
	items = slices.Clone(items)
	slices.SortStableFunc(items, func(a, b any) int { return cmp.Compare(digText(a, key), digText(b, key)) })
	return items
}
