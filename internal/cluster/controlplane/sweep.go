package controlplane

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A batch is objects of one resource, in the order of their deletion.
type batch struct {
	resource schema.GroupResource
	objects  []*unstructured.Unstructured
}

// A sweep deletes the content of a namespace or CRD, one object a move. Each
// resource has a line of its own, independent of the others. Like the
// delete-collection request that it stands for, a line gets no further than an
// object that cannot be deleted; it retries that one with backoff.
// The plane's lock guards a sweep.
type sweep struct {
	actor   string
	options metav1.DeleteOptions
	// wake is called when a line ends or its error changes.
	wake  func()
	lines map[schema.GroupResource]*line
	// cancelled is set when the namespace or CRD is removed by force.
	cancelled bool
}

type line struct {
	batch
	err error
}

// addLine starts a line for b, unless its resource has one already.
func (p *Plane) addLine(s *sweep, b batch) {
	if len(b.objects) == 0 || s.lines[b.resource] != nil {
		return
	}
	if s.lines == nil {
		s.lines = map[schema.GroupResource]*line{}
	}
	l := &line{batch: b}
	s.lines[b.resource] = l
	p.wantHead(s, l)
}

func (p *Plane) wantHead(s *sweep, l *line) {
	obj := l.objects[0]
	key := keyOf(l.resource, obj)
	p.want(taskKey{s.actor, "delete", key}, 0, func(ctx context.Context) error {
		stale := false
		p.locked(func() { stale = s.cancelled || len(l.objects) == 0 || l.objects[0] != obj })
		if stale {
			return nil
		}
		err := p.remove(ctx, key, obj, s.options)
		p.locked(func() { p.advance(s, l, err) })
		return err
	})
}

func (p *Plane) advance(s *sweep, l *line, err error) {
	changed := (err == nil) != (l.err == nil) || err != nil && err.Error() != l.err.Error()
	if l.err = err; err == nil {
		if l.objects = l.objects[1:]; len(l.objects) > 0 {
			p.wantHead(s, l)
		} else {
			delete(s.lines, l.resource)
			changed = true
		}
	}
	if changed && !s.cancelled && !s.busy() {
		s.wake()
	}
}

// busy reports whether a line is still making progress.
func (s *sweep) busy() bool {
	for _, l := range s.lines {
		if l.err == nil {
			return true
		}
	}
	return false
}

// failures returns the error of each line that is stuck.
func (s *sweep) failures() map[schema.GroupResource]error {
	errs := map[schema.GroupResource]error{}
	for resource, l := range s.lines {
		if l.err != nil {
			errs[resource] = l.err
		}
	}
	return errs
}
