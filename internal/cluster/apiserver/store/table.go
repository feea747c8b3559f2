// Package store keeps the objects of one resource in key order, with a
// bounded history of changes. Tables are not safe for concurrent use.
package store

import (
	"cmp"
	"slices"
	"strings"
)

// HistoryLimit is how many changes of a resource are sure to be remembered.
const HistoryLimit = 500

// Change is one write. Old is nil for a create, and New for a removal.
type Change struct {
	Revision int64
	Old, New *Record
}

// Table holds one resource. A nil *Table reads as empty.
type Table struct {
	records []*Record
	history []Change
	// forgotten is the revision of the last change that left the history.
	forgotten int64
}

func find(records []*Record, key string) (int, bool) {
	return slices.BinarySearchFunc(records, key, func(r *Record, key string) int { return strings.Compare(r.Key, key) })
}

// Get returns the record at key, or nil.
func (t *Table) Get(key string) *Record {
	if t == nil {
		return nil
	}
	if i, ok := find(t.records, key); ok {
		return t.records[i]
	}
	return nil
}

// Apply makes a change and remembers it.
func (t *Table) Apply(change Change) {
	t.records = replace(t.records, change.Old, change.New)
	if len(t.history) == 2*HistoryLimit {
		t.forgotten = t.history[HistoryLimit-1].Revision
		t.history = slices.Delete(t.history, 0, HistoryLimit)
	}
	t.history = append(t.history, change)
}

func replace(records []*Record, from, to *Record) []*Record {
	i, _ := find(records, cmp.Or(from, to).Key)
	switch {
	case from == nil:
		return slices.Insert(records, i, to)
	case to == nil:
		return slices.Delete(records, i, i+1)
	}
	records[i] = to
	return records
}

// Range is the keys from From up to, but without, To. An empty To has no end.
type Range struct{ From, To string }

// Within is the range of a namespace, or everything for "".
func Within(namespace string) Range {
	if namespace == "" {
		return Range{}
	}
	return Range{From: namespace + "/", To: namespace + "0"} // '0' follows '/'
}

// Only is the range of one key.
func Only(key string) Range { return Range{From: key, To: key + "\x00"} }

// Contains reports whether key is in the range.
func (r Range) Contains(key string) bool { return key >= r.From && (r.To == "" || key < r.To) }

// List returns a fresh slice of the records in the range.
func (t *Table) List(keys Range) []*Record {
	if t == nil {
		return nil
	}
	from, _ := find(t.records, keys.From)
	to := len(t.records)
	if keys.To != "" {
		to, _ = find(t.records, keys.To)
	}
	return slices.Clone(t.records[from:max(from, to)])
}

// Oldest returns the earliest revision that Since and ListAt can serve.
func (t *Table) Oldest() int64 {
	if t == nil {
		return 0
	}
	return t.forgotten
}

// Since returns the changes after a revision. The slice is valid until the next Apply.
func (t *Table) Since(revision int64) []Change {
	if t == nil {
		return nil
	}
	first, found := slices.BinarySearchFunc(t.history, revision, func(c Change, revision int64) int {
		return cmp.Compare(c.Revision, revision)
	})
	if found {
		first++
	}
	return t.history[first:]
}

// ListAt returns the records that were in the range at a revision, by undoing what came after.
func (t *Table) ListAt(keys Range, revision int64) []*Record {
	records := t.List(keys)
	for _, change := range slices.Backward(t.Since(revision)) {
		if keys.Contains(cmp.Or(change.Old, change.New).Key) {
			records = replace(records, change.New, change.Old)
		}
	}
	return records
}
