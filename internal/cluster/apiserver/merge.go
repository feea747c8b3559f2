package apiserver

import (
	"maps"
	"slices"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
)

// mergeOrdinary applies a JSON merge patch to an object that is already parsed, which spares
// the library's several passes over it. It declines a patch that the library might treat differently.
func mergeOrdinary(object map[string]any, patch []byte) ([]byte, bool) {
	parsed, ok := resource.ScanMap(patch)
	if !ok || hasNullInList(parsed, false) {
		return nil, false
	}
	merged, err := resource.AppendJSON(make([]byte, 0, 1024), mergeMaps(object, parsed))
	return merged, err == nil
}

// mergeMaps is RFC 7386. It copies only the maps that change.
func mergeMaps(object, patch map[string]any) map[string]any {
	merged := make(map[string]any, len(object)+len(patch))
	maps.Copy(merged, object)
	for key, value := range patch {
		switch value := value.(type) {
		case nil:
			delete(merged, key)
		case map[string]any:
			current, _ := object[key].(map[string]any)
			merged[key] = mergeMaps(current, value)
		default:
			merged[key] = value
		}
	}
	return merged
}

func hasNullInList(value any, inList bool) bool {
	switch value := value.(type) {
	case map[string]any:
		for _, child := range value {
			if hasNullInList(child, inList) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return hasNullInList(item, true) })
	}
	return value == nil && inList
}
