package ownership

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"math/rand"
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/managedfields"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/store"
	"github.com/reconsim/reconsim/internal/cluster/memo"
)

// The field manager is the dearest part of a write, yet its answer depends only
// on who owned what and on which fields changed, not on their values. Runs of a
// scenario repeat those, so answers are remembered by the shape of the write.

type shapeKey struct {
	t                    *resource.Type
	subresource, manager string
	shape                [sha256.Size]byte
}

// remembered is an entry of an answer, without what differs between runs.
type remembered struct {
	metav1.ManagedFieldsEntry
	// timeFrom is the earlier entry whose time this one keeps, or -1 for the present.
	timeFrom int
	// template is FieldsV1 with placeholders for the variables, if it names one.
	template []byte
}

var answers = memo.New[shapeKey, []remembered](4096)

// mergeLimit is the number of entries from which the oldest are merged, which depends on their times.
const mergeLimit = 10

// recall returns the new managed fields of obj, or false if they depend on more than the shape of the write.
func (w Writer) recall(ctx context.Context, live *store.Record, obj resource.Object) ([]metav1.ManagedFieldsEntry, bool) {
	before, ok := w.startingEntries(live, obj)
	if !ok {
		return nil, false
	}
	vars := variablesOf(live, obj)
	shape, err := shapeOf(live, obj, before)
	if err != nil {
		return nil, false
	}
	key := shapeKey{w.Type, w.Subresource, w.Manager, sha256.Sum256(vars.hide(shape))}
	answer, ok := answers.Get(key)
	if !ok {
		if answer, ok = w.learn(ctx, live, obj, before, vars); !ok {
			return nil, false
		}
		answers.Put(key, answer)
	} else if live == nil {
		// For a create, the field manager draws from the source that the operator's jitter
		// comes from. Without the same draw here, a run would depend on earlier ones.
		_ = rand.Float32()
	}
	return instantiate(answer, before, vars)
}

// startingEntries returns the entries that the field manager would start from.
func (w Writer) startingEntries(live *store.Record, obj resource.Object) (entries []metav1.ManagedFieldsEntry, ok bool) {
	given := obj.GetManagedFields()
	switch {
	case w.Subresource == "" && given != nil && (len(given) == 0 || live == nil):
		return nil, false
	case w.Subresource == "" && given != nil:
		entries = given
	case live != nil:
		entries = live.Object.GetManagedFields()
	}
	// Fields that are owned in another version are compared after conversion, which reads values.
	version := w.Type.GroupVersion().String()
	foreign := slices.ContainsFunc(entries, func(e metav1.ManagedFieldsEntry) bool { return e.APIVersion != version })
	return entries, !foreign && len(entries) < mergeLimit
}

// learn asks the field manager, with each entry's position in place of its time to see where that ends up.
func (w Writer) learn(ctx context.Context, live *store.Record, obj resource.Object, before []metav1.ManagedFieldsEntry, vars variables) ([]remembered, bool) {
	if managedfields.ValidateManagedFields(before) != nil {
		return nil, false
	}
	marked := slices.Clone(before)
	for i := range marked {
		if marked[i].Time = (&metav1.Time{Time: time.Unix(int64(i+1), 0)}); !w.abstracts(marked[i], vars) {
			return nil, false
		}
	}
	obj = resource.Copy(obj)
	obj.SetManagedFields(nil)
	if live != nil {
		previous := resource.Copy(live.Object)
		previous.SetManagedFields(marked)
		var err error
		if live, err = store.NewRecord(live.Type, previous, live.Unstructured.Object); err != nil {
			return nil, false
		}
	}
	after, err := w.update(ctx, live, obj)
	if err != nil {
		return nil, false
	}
	answer := make([]remembered, len(after))
	for i, entry := range after {
		if !w.abstracts(entry, vars) {
			return nil, false
		}
		answer[i] = remembered{ManagedFieldsEntry: entry, timeFrom: -1}
		if position := entry.Time.Unix(); position <= mergeLimit {
			answer[i].timeFrom = int(position - 1)
		}
		if template := vars.hide(rawFields(entry)); bytes.IndexByte(template, 0) >= 0 {
			answer[i].template = template
		}
	}
	return answer, true
}

// textKey matches a field of a list item's key, whose value is a text.
var textKey = regexp.MustCompile(`\\"([^"\\]*)\\":\\"`)

// abstracts reports whether an entry is free of what a shape leaves out: list items that are
// keyed by other fields, and a variable anywhere but as its key, where it would decide an order.
func (w Writer) abstracts(entry metav1.ManagedFieldsEntry, vars variables) bool {
	raw := string(rawFields(entry))
	return !slices.ContainsFunc(textKey.FindAllStringSubmatch(raw, -1), func(match []string) bool { return !mayBeKey(w.Type.Custom, match[1]) }) &&
		!slices.ContainsFunc(vars, func(v variable) bool {
			key := `"k:{\"` + v.field + `\":\"`
			count := strings.Count(raw, v.value)
			return count > 0 && (count != strings.Count(raw, key+v.value+`\"`) || count != strings.Count(raw, key))
		})
}

func rawFields(entry metav1.ManagedFieldsEntry) []byte {
	if entry.FieldsV1 == nil {
		return nil
	}
	// What cannot be read counts as missing, and the field manager refuses it later.
	raw, _ := entry.FieldsV1.MarshalJSON()
	return raw
}

func instantiate(answer []remembered, before []metav1.ManagedFieldsEntry, vars variables) ([]metav1.ManagedFieldsEntry, bool) {
	if len(answer) == 0 {
		return nil, true
	}
	now := resource.Now()
	entries := make([]metav1.ManagedFieldsEntry, len(answer))
	for i, known := range answer {
		entry := &entries[i]
		if *entry = known.ManagedFieldsEntry; known.timeFrom < 0 {
			entry.Time = &now
		} else {
			entry.Time = before[known.timeFrom].Time
		}
		if known.template != nil {
			entry.FieldsV1 = &metav1.FieldsV1{}
			if err := entry.FieldsV1.UnmarshalJSON(vars.show(known.template)); err != nil {
				return nil, false
			}
		}
	}
	slices.SortFunc(entries, func(a, b metav1.ManagedFieldsEntry) int {
		return cmp.Or(cmp.Compare(a.Operation, b.Operation), cmp.Compare(seconds(a.Time), seconds(b.Time)),
			cmp.Compare(a.Manager, b.Manager), cmp.Compare(a.Subresource, b.Subresource))
	})
	return entries, true
}

func seconds(t *metav1.Time) int64 {
	if t == nil {
		return 0
	}
	return t.Unix()
}
