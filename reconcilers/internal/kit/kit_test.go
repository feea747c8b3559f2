package kit_test

import (
	"errors"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/jarcoal/httpmock"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/event"

	"github.com/reconsim/reconsim/reconcilers/internal/kit"
)

func TestDeepCopySharesNothing(t *testing.T) {
	original := &kit.List[corev1.Secret]{Items: []corev1.Secret{{
		ObjectMeta: metav1.ObjectMeta{
			DeletionTimestamp: new(metav1.Now()),
			Finalizers:        []string{"a"},
			OwnerReferences:   []metav1.OwnerReference{{Controller: new(true)}},
		},
		Data: map[string][]byte{"key": {1}},
	}}}
	want := original.Items[0].DeepCopy()
	copied := kit.DeepCopy(original)
	if !reflect.DeepEqual(copied, original) {
		t.Fatalf("the copy is %+v, want %+v", copied, original)
	}
	item := &copied.Items[0]
	item.Name, item.Finalizers[0], item.Data["key"][0], item.Data["other"] = "b", "b", 2, nil
	*item.OwnerReferences[0].Controller, *item.DeletionTimestamp = false, metav1.Time{}
	if got := &original.Items[0]; !reflect.DeepEqual(got, want) {
		t.Errorf("changing the copy made the original %+v", got)
	}
}

func TestSpecChanged(t *testing.T) {
	old := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{UID: "a", Generation: 1}}
	for _, c := range []struct {
		now  metav1.ObjectMeta
		want bool
	}{
		{metav1.ObjectMeta{UID: "a", Generation: 1, Finalizers: []string{"f"}}, false},
		{metav1.ObjectMeta{UID: "a", Generation: 2}, true},
		{metav1.ObjectMeta{UID: "b", Generation: 1}, true},
	} {
		if got := kit.SpecChanged.Update(event.UpdateEvent{ObjectOld: old, ObjectNew: &appsv1.Deployment{ObjectMeta: c.now}}); got != c.want {
			t.Errorf("an update to %+v passes: %t, want %t", c.now, got, c.want)
		}
	}
}

func TestRESTTellsMissingFromFailed(t *testing.T) {
	httpmock.Activate(t)
	httpmock.RegisterResponder(http.MethodDelete, "/gone", httpmock.NewStringResponder(404, ""))
	httpmock.RegisterResponder(http.MethodDelete, "/busy", httpmock.NewStringResponder(503, "try later"))
	if err := kit.Cloud.Do(t.Context(), http.MethodDelete, "/gone", nil, nil); !errors.Is(err, kit.ErrNotFound) {
		t.Errorf("a 404 gives %v", err)
	}
	if err := kit.Cloud.Delete(t.Context(), "/gone"); err != nil {
		t.Errorf("deleting what is gone gives %v", err)
	}
	if err := kit.Cloud.Delete(t.Context(), "/busy"); err == nil || !strings.Contains(err.Error(), "try later") {
		t.Errorf("a 503 gives %v", err)
	}
	if calls := httpmock.GetTotalCallCount(); calls != 3 {
		t.Errorf("three calls made %d requests", calls)
	}
}
