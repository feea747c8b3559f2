package ownership

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand"
	"os"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/builtin"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/custom"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/store"
)

func widgetType(t *testing.T) *resource.Type {
	text, err := os.ReadFile("../testdata/widgets.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(text, &crd); err != nil {
		t.Fatal(err)
	}
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(&crd)
	definition, err := custom.Compile(&crd, crd.Spec.Names)
	if err != nil {
		t.Fatal(err)
	}
	return definition.Storage
}

// The pools are small, so that shapes recur with other values in them.
var (
	condition  = `{"type":%q,"status":"True","lastTransitionTime":"2020-01-0%dT00:00:00Z"}`
	conditions = []string{
		`{}`, `{"conditions":[]}`,
		`{"conditions":[` + fmt.Sprintf(condition, "A", 1) + `]}`,
		`{"conditions":[` + fmt.Sprintf(condition, "A", 2) + `]}`,
		`{"conditions":[` + fmt.Sprintf(condition, "B", 2) + `]}`,
		`{"conditions":[` + fmt.Sprintf(condition, "A", 1) + "," + fmt.Sprintf(condition, "B", 2) + `]}`,
		`{"conditions":[` + fmt.Sprintf(condition, "B", 1) + "," + fmt.Sprintf(condition, "A", 2) + `]}`,
		`{"conditions":[` + fmt.Sprintf(condition, "B", 2) + "," + fmt.Sprintf(condition, "A", 1) + `]}`,
	}
	widgetSpecs = []string{
		`{"size":1}`, `{"size":2}`, `{"size":"wrong"}`, `{"size":1,"tags":["a"]}`, `{"size":1,"tags":["b"]}`, `{"size":1,"options":{}}`,
		`{"size":1,"options":{"a":"1"}}`, `{"size":1,"extra":{"a":null}}`, `{"size":1,"extra":{"a":{"b":1}}}`, `{"size":1,"extra":{"a":[1]}}`,
	}
	serviceSpecs = []string{
		`{}`, `{"ports":[{"port":80}]}`, `{"ports":[{"port":81}]}`, `{"ports":[{"port":80,"name":"a"},{"port":81}]}`,
		`{"selector":{"a":"1"}}`, `{"selector":{"a":"2"}}`, `{"selector":{"a":"1","b":"1"}}`,
	}
	podSpecs = []string{
		`{"containers":[{"name":"a","image":"x"}]}`, `{"containers":[{"name":"a","image":"y"}]}`, `{"containers":[{"name":"b","image":"x"},{"name":"a","image":"y"}]}`,
		`{"hostAliases":[{"ip":"10.244.0.2"}]}`, `{"hostAliases":[{"ip":"10.244.0.25"}]}`, `{"tolerations":[{"key":"a"}]}`, `{"tolerations":[{"key":"b"}]}`,
	}
	metadata = []string{``, `,"finalizers":["a/b"]`, `,"finalizers":["a/c"]`, `,"labels":{"a":"1"}`, `,"labels":{"a":"2"}`}
)

func drawObject(t *rapid.T, kind *resource.Type, specs []string, owner types.UID) resource.Object {
	body := fmt.Sprintf(`{"apiVersion":%q,"kind":%q,"metadata":{"name":"n"%s},"spec":%s,"status":%s}`, kind.GroupVersion(), kind.Kind,
		rapid.SampledFrom(metadata).Draw(t, "metadata"), rapid.SampledFrom(specs).Draw(t, "spec"), rapid.SampledFrom(conditions).Draw(t, "status"))
	obj, _, err := kind.Rules.Decode([]byte(body), runtime.ContentTypeJSON)
	if err != nil {
		t.Fatal(err)
	}
	if pod, ok := obj.(*corev1.Pod); ok {
		pod.Status.PodIPs = rapid.SampledFrom([][]corev1.PodIP{nil, {{IP: "10.244.0.2"}}, {{IP: "10.244.0.3"}}}).Draw(t, "addresses")
	}
	if rapid.Bool().Draw(t, "owned") {
		obj.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: "p", UID: owner}})
	}
	return obj
}

func TestRecallAgreesWithTheFieldManager(t *testing.T) {
	for kind, specs := range map[*resource.Type][]string{widgetType(t): widgetSpecs, builtin.Services: serviceSpecs, builtin.Pods: podSpecs} {
		t.Run(kind.Kind, rapid.MakeCheck(func(t *rapid.T) {
			rapid.SyncTest(t, func(t *rapid.T) {
				owner := types.UID(fmt.Sprintf("00000000-0000-4000-8000-%012x", rapid.Uint32().Draw(t, "owner")))
				var live *store.Record
				for range 6 {
					time.Sleep(time.Duration(rapid.IntRange(0, 1).Draw(t, "pause")) * time.Second)
					w := Writer{Type: kind, Manager: rapid.SampledFrom([]string{"a", "b"}).Draw(t, "manager")}
					if live != nil && rapid.Bool().Draw(t, "through status") {
						w.Subresource = resource.Status
					}
					live = compareWrite(t, w, live, drawObject(t, kind, specs, owner))
				}
			})
		}))
	}
}

func compareWrite(t *rapid.T, w Writer, live *store.Record, obj resource.Object) *store.Record {
	ctx := context.Background()
	if live != nil && rapid.Bool().Draw(t, "sends managed fields") {
		obj.SetManagedFields(live.Object.GetManagedFields())
	}
	want, err := w.update(ctx, live, obj)
	got, recalled := w.recall(ctx, live, obj)
	wantText, _ := json.Marshal(want)
	if liveText, _ := json.Marshal(objectOf(live)); !recalled && bytes.Contains(slices.Concat(wantText, liveText), []byte(`k:{\"ip\"`)) {
		return live // Another address may sort with the Pod's.
	}
	if recalled != (err == nil) {
		t.Fatalf("recalled: %t, but the field manager says %v", recalled, err)
	}
	if gotText, _ := json.Marshal(got); string(gotText) != string(wantText) {
		t.Fatalf("got  %s\nwant %s", gotText, wantText)
	}
	if !recalled {
		return live
	}
	obj.SetUID("u")
	obj.SetManagedFields(got)
	record, err := store.NewRecord(w.Type, obj, nil)
	if err != nil {
		t.Fatal(err)
	}
	return record
}

func TestShapeIgnoresValuesButNotKeys(t *testing.T) {
	kind := widgetType(t)
	shape := func(rest string) string {
		obj, _, err := kind.Rules.Decode([]byte(`{"apiVersion":"example.com/v1","kind":"Widget",`+rest+`}`), runtime.ContentTypeJSON)
		if err != nil {
			t.Fatal(err)
		}
		text, err := shapeOf(nil, obj, nil)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	if shape(`"spec":{"size":1},"status":`+conditions[2]) != shape(`"spec":{"size":2},"status":`+conditions[3]) {
		t.Error("a number and a timestamp changed the shape")
	}
	if shape(`"status":`+conditions[3]) == shape(`"status":`+conditions[4]) {
		t.Error("the key of a list item did not change the shape")
	}
}

func TestARememberedAnswerLeavesSharedChanceAsAFreshOneDoes(t *testing.T) {
	t.Setenv("GODEBUG", "randseednop=0")
	writer := Writer{Type: widgetType(t), Manager: t.Name() + fmt.Sprint(time.Now().UnixNano())}
	var next [2]int64
	for i := range next {
		rand.Seed(1) //nolint:staticcheck // The global source is the subject.
		obj := writer.Type.Rules.New()
		obj.GetObjectKind().SetGroupVersionKind(writer.Type.GVK())
		obj.SetLabels(map[string]string{"a": "b"})
		if writer.Update(t.Context(), nil, obj); len(obj.GetManagedFields()) != 1 {
			t.Fatalf("managed fields: %v", obj.GetManagedFields())
		}
		next[i] = rand.Int63()
	}
	if next[0] != next[1] {
		t.Error("the two creates drew different numbers of numbers")
	}
}
