package apiserver

import (
	"fmt"
	"net/http"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	listvalidation "k8s.io/apimachinery/pkg/apis/meta/internalversion/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/utils/ptr"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/store"
)

func (q *request) get() (*Response, error) {
	var options metav1.GetOptions
	if err := q.readOptions(&options); err != nil {
		return nil, err
	}
	if _, err := q.pastRevision(options.ResourceVersion); err != nil {
		return nil, err
	}
	record, err := q.s.view(q.ctx, q.t, q.s.stored(q.t, q.Namespace, q.Name))
	if err != nil {
		return nil, err
	}
	if record == nil {
		return nil, apierrors.NewNotFound(q.t.GroupResource(), q.Name)
	}
	if record, err = q.present(record); err != nil {
		return nil, err
	}
	return q.reply(http.StatusOK, record)
}

func (q *request) parseRevision(version string) (int64, error) {
	if version == "" {
		return 0, nil
	}
	revision, err := strconv.ParseUint(version, 10, 63)
	if err != nil {
		kind := schema.GroupKind{Group: q.t.Group, Kind: q.t.Resource}
		return 0, apierrors.NewInvalid(kind, "", field.ErrorList{field.Invalid(field.NewPath("resourceVersion"), version, err.Error())})
	}
	return int64(revision), nil
}

// pastRevision parses a resourceVersion that the server must already have reached.
func (q *request) pastRevision(version string) (int64, error) {
	revision, err := q.parseRevision(version)
	if current := q.s.currentRevision(); revision > current {
		return 0, storage.NewTooLargeResourceVersionError(uint64(revision), uint64(current), 1)
	}
	return revision, err
}

func (s *Server) currentRevision() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.revision
}

// selection is the part of a resource that a list or a watch covers.
type selection struct {
	keys   store.Range
	labels labels.Selector
	fields fields.Selector
}

func (s selection) filters() bool { return !s.labels.Empty() || !s.fields.Empty() }

// matches judges a record that is in the version asked for.
func (s selection) matches(record *store.Record) bool {
	return s.labels.Matches(labels.Set(record.Object.GetLabels())) &&
		(s.fields.Empty() || s.fields.Matches(record.Type.Rules.Fields(record.Object)))
}

func invalidOptions(kind string, errs field.ErrorList) error {
	if len(errs) == 0 {
		return nil
	}
	return apierrors.NewInvalid(schema.GroupKind{Group: metav1.GroupName, Kind: kind}, "", errs)
}

func (q *request) listOptions() (*internalversion.ListOptions, selection, error) {
	options := &internalversion.ListOptions{}
	if err := q.readOptions(options); err != nil {
		return nil, selection{}, err
	}
	internalversion.SetListOptionsDefaults(options, true)
	if err := invalidOptions("ListOptions", listvalidation.ValidateListOptions(options, true)); err != nil {
		return nil, selection{}, err
	}
	chosen := selection{keys: store.Within(q.Namespace), labels: labels.Everything(), fields: fields.Everything()}
	if options.LabelSelector != nil {
		chosen.labels = options.LabelSelector
	}
	if options.FieldSelector != nil {
		chosen.fields = options.FieldSelector
	}
	for _, requirement := range chosen.fields.Requirements() {
		if err := q.t.Rules.CheckField(requirement.Field); err != nil {
			return nil, selection{}, apierrors.NewBadRequest(err.Error())
		}
	}
	if q.Name != "" && (q.Namespace != "" || !q.t.Namespaced) {
		chosen.keys = store.Only(store.Key(q.Namespace, q.Name))
	}
	return options, chosen, nil
}

func (q *request) list() (*Response, error) {
	records, listMeta, err := q.page()
	if err != nil {
		return nil, err
	}
	return q.replyList(records, listMeta)
}

// page returns the objects that the list options choose.
func (q *request) page() ([]*store.Record, metav1.ListMeta, error) {
	options, chosen, err := q.listOptions()
	if err != nil {
		return nil, metav1.ListMeta{}, err
	}
	records, revision, err := q.snapshot(options, chosen.keys)
	if err != nil {
		return nil, metav1.ListMeta{}, err
	}
	if records, err = q.s.views(q.ctx, q.t, records); err != nil {
		return nil, metav1.ListMeta{}, err
	}
	listMeta := metav1.ListMeta{ResourceVersion: strconv.FormatInt(revision, 10)}
	// "Any version" is served from the watch cache, which ignores the limit.
	paged := options.Limit > 0 && options.ResourceVersion != "0"
	page := records[:0]
	for i, record := range records {
		if paged && int64(len(page)) == options.Limit {
			listMeta.Continue, err = storage.EncodeContinue("/"+page[len(page)-1].Key+"\x00", "/", revision)
			if !chosen.filters() {
				listMeta.RemainingItemCount = ptr.To(int64(len(records) - i))
			}
			break
		}
		if chosen.matches(record) {
			page = append(page, record)
		}
	}
	return page, listMeta, err
}

// snapshot reads a range at the revision that the options ask for.
func (q *request) snapshot(options *internalversion.ListOptions, keys store.Range) ([]*store.Record, int64, error) {
	if _, err := (storage.APIObjectVersioner{}).ParseResourceVersion(options.ResourceVersion); err != nil {
		return nil, 0, apierrors.NewBadRequest(fmt.Sprintf("invalid resource version: %v", err))
	}
	revision, err := q.pastRevision(options.ResourceVersion)
	if err != nil {
		return nil, 0, err
	}
	expired := "The resourceVersion for the provided list is too old."
	switch match := options.ResourceVersionMatch; {
	case options.Continue != "" && revision != 0:
		return nil, 0, apierrors.NewBadRequest("specifying resource version is not allowed when using continue")
	case options.Continue != "":
		var from string
		if from, revision, err = storage.DecodeContinue(options.Continue, "/"); err != nil {
			return nil, 0, apierrors.NewBadRequest(fmt.Sprintf("invalid continue token: %v", err))
		}
		keys.From = max(keys.From, from[1:])
		expired = "The provided continue parameter is too old to display a consistent list result. You can start a new list without the continue parameter."
	case match == metav1.ResourceVersionMatchNotOlderThan, match == "" && options.Limit == 0:
		revision = 0
	}
	q.s.mu.Lock()
	defer q.s.mu.Unlock()
	table := q.s.read(q.t.Storage.GroupResource())
	if past := behind(q.ctx); past > 0 {
		revision = max(past, table.Oldest())
	}
	if revision <= 0 {
		return table.List(keys), q.s.revision, nil
	}
	if revision < table.Oldest() {
		return nil, 0, apierrors.NewResourceExpired(expired)
	}
	return table.ListAt(keys, revision), revision, nil
}
