package resource

import (
	"encoding/json"
	"reflect"
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "sigs.k8s.io/json"
)

const everyField = `{"apiVersion":"a/v1","kind":"K","metadata":{"name":"n","generateName":"g","namespace":"ns","uid":"u","resourceVersion":"1",
"generation":2,"creationTimestamp":"2020-01-01T00:00:00Z","deletionTimestamp":"2020-01-01T01:00:00+01:00","deletionGracePeriodSeconds":0,
"labels":{"a":"b"},"annotations":{"a":"{\"x\":1}\n"},"finalizers":["f"],
"ownerReferences":[{"apiVersion":"v1","kind":"Pod","name":"p","uid":"o","controller":true,"blockOwnerDeletion":false}],
"managedFields":[{"manager":"m","operation":"Update","apiVersion":"a/v1","time":"2020-01-01T00:00:00Z","fieldsType":"FieldsV1",
"fieldsV1":{"f:spec":{"k:{\"a\":1}":{}}},"subresource":"status"}]},"spec":{"a":[1,-2,null,true,"é<\u00e9",{},[]]}}`

func TestScanAcceptsOrdinaryJSON(t *testing.T) {
	if _, ok := ScanCustom([]byte(everyField)); !ok {
		t.Error("declined")
	}
}

// FuzzScan holds the three hand-written passes (scan, MetaMap and AppendJSON) to the libraries that they stand in for.
func FuzzScan(f *testing.F) {
	for _, seed := range []string{
		everyField, `{}`, `{} x`, `{}{}`, `{"a":1,"a":2}`, `{"a":{"b":1,"b":1}}`, `{"a":01}`, `{"a":1.0}`, `{"a":-0}`, `{"a":1,null:2}`,
		`{"a":"\ud800"}`, "{\"a\":\"\\n\x01\"}", "{\"a\":\"\xff\"}", `{"a":[1,]}`, `{"a":nul}`, `{"a":1`, `[]`, `null`,
		`{"metadata":{"Name":"n"}}`, `{"metadata":{"labels":{"a":1}}}`, `{"metadata":{"creationTimestamp":null,"finalizers":[]}}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		obj, ok := ScanCustom(body)
		if !ok {
			return
		}
		var want map[string]any
		if strict, err := kjson.UnmarshalStrict(body, &want); err != nil || len(strict) > 0 {
			t.Fatalf("accepted what upstream refuses: %v %v", err, strict)
		}
		meta, found, unknown, err := objectmeta.GetObjectMetaWithOptions(want, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
		if err != nil || len(unknown) > 0 {
			t.Fatalf("accepted metadata that upstream refuses: %v %v", err, unknown)
		}
		if !found {
			meta = &metav1.ObjectMeta{}
		}
		if want["metadata"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(meta); err != nil {
			t.Fatal(err)
		}
		want["apiVersion"], _ = want["apiVersion"].(string)
		want["kind"], _ = want["kind"].(string)
		if got, err := ToMap(obj); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, %v\nwant %v", got, err, want)
		}
		wantText, _ := json.Marshal(want)
		if got, err := JSON(obj); err != nil || string(got) != string(wantText) {
			t.Fatalf("got %s, %v\nwant %s", got, err, wantText)
		}
	})
}
