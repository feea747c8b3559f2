package link

import (
	"encoding/json"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"
)

const created, deleted = "creationTimestamp", "deletionTimestamp"

// clock moves the server's timestamps onto the virtual clock. Otherwise an operator
// would take a new object to be years old. Nothing needs translating back, since
// the server ignores these fields in a write.
type clock struct {
	mu     sync.Mutex
	stamps map[stamp]string
}

type stamp struct{ uid, field string }

// note records the present as the time of any stamp that an object has gained.
// With keep, its stamps stay as they are.
func (c *clock) note(o *unstructured.Unstructured, keep bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stamps == nil {
		c.stamps = map[stamp]string{}
	}
	grace := time.Duration(ptr.Deref(o.GetDeletionGracePeriodSeconds(), 0)) * time.Second
	for field, at := range map[string]time.Time{created: time.Now(), deleted: time.Now().Add(grace)} {
		value, _, _ := unstructured.NestedString(o.Object, "metadata", field)
		key := stamp{string(o.GetUID()), field}
		if value == "" || c.stamps[key] != "" {
			continue
		}
		if c.stamps[key] = value; !keep {
			c.stamps[key] = at.UTC().Format(time.RFC3339)
		}
	}
}

// translate rewrites the stamps of every object within a JSON value, and reports
// whether there were any.
func (c *clock) translate(value any) (changed bool) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			changed = c.translate(item) || changed
		}
	case map[string]any:
		uid, _ := v["uid"].(string)
		for field, item := range v {
			if at := c.virtual(stamp{uid, field}); at != "" && item != nil {
				v[field], changed = at, true
			} else {
				changed = c.translate(item) || changed
			}
		}
	}
	return changed
}

func (c *clock) virtual(key stamp) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.stamps[key]
}

func (c *clock) translateJSON(body []byte) []byte {
	if content := decode(body); c.translate(content) {
		body, _ = json.Marshal(content) // What was decoded encodes.
	}
	return body
}

// decode returns a JSON object, or nil for any other body.
func decode(body []byte) (content map[string]any) {
	if utiljson.Unmarshal(body, &content) != nil {
		return nil
	}
	return content
}
