package store

import (
	"maps"
	"strconv"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
)

// Record is one immutable state of an object. It encodes itself once for each
// content type, however many replies and watches carry it.
type Record struct {
	Object       resource.Object
	Unstructured *unstructured.Unstructured
	// Type is the version whose pruning and defaults Object reflects.
	Type *resource.Type
	Key  string

	mu             sync.Mutex
	json, protobuf []byte
	views          []*Record
	restamped      *Record
}

// Key is the position of an object in its table, which is also its order in lists.
func Key(namespace, name string) string {
	if namespace == "" {
		return name
	}
	return namespace + "/" + name
}

// NewRecord takes over obj. Content is its resource.ContentOf, or nil to have that computed.
func NewRecord(t *resource.Type, obj resource.Object, content map[string]any) (_ *Record, err error) {
	if content == nil {
		if content, err = resource.ContentOf(obj); err != nil {
			return nil, err
		}
	}
	whole, err := resource.Assemble(obj, content)
	if err != nil {
		return nil, err
	}
	return &Record{
		Object:       obj,
		Unstructured: &unstructured.Unstructured{Object: whole},
		Type:         t,
		Key:          Key(obj.GetNamespace(), obj.GetName()),
	}, nil
}

// Stamp sets the resourceVersion of a record that nobody else has seen yet, and of its views.
func (r *Record) Stamp(revision int64) {
	version := strconv.FormatInt(revision, 10)
	r.Object.SetResourceVersion(version)
	r.Unstructured.Object["metadata"].(map[string]any)["resourceVersion"] = version
	r.json, r.protobuf = nil, nil
	for _, view := range r.views {
		view.Stamp(revision)
	}
}

// At returns the same state with another resourceVersion, as a DELETED event carries it.
func (r *Record) At(revision int64) *Record {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.restamped != nil && r.restamped.Object.GetResourceVersion() == strconv.FormatInt(revision, 10) {
		return r.restamped
	}
	whole := maps.Clone(r.Unstructured.Object)
	whole["metadata"] = maps.Clone(whole["metadata"].(map[string]any))
	r.restamped = &Record{
		Object:       resource.Copy(r.Object),
		Unstructured: &unstructured.Unstructured{Object: whole},
		Type:         r.Type,
		Key:          r.Key,
	}
	r.restamped.Stamp(revision)
	return r.restamped
}

// View returns the record as version t shows it, or nil if nobody has worked that out.
func (r *Record) View(t *resource.Type) *Record {
	if r.Type == t {
		return r
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, view := range r.views {
		if view.Type == t {
			return view
		}
	}
	return nil
}

// KeepView makes View return view. It replaces any made under an earlier definition of that version.
func (r *Record) KeepView(view *Record) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := range r.views {
		if r.views[i].Type.GroupVersionResource == view.Type.GroupVersionResource {
			r.views[i] = view
			return
		}
	}
	r.views = append(r.views, view)
}

// JSON returns the shared JSON encoding.
func (r *Record) JSON() (_ []byte, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.json != nil:
	case r.Type.Custom:
		r.json, err = resource.AppendJSON(make([]byte, 0, 1024), r.Unstructured.Object)
	default:
		r.json, err = resource.JSON(r.Object)
	}
	// Without spare capacity, a caller's append cannot write into shared bytes.
	return r.json[:len(r.json):len(r.json)], err
}

// Protobuf returns the shared protobuf encoding of a built-in kind.
func (r *Record) Protobuf() (_ []byte, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.protobuf == nil {
		r.protobuf, err = resource.Protobuf(r.Object)
	}
	return r.protobuf[:len(r.protobuf):len(r.protobuf)], err
}
