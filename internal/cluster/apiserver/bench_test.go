package apiserver_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
)

func BenchmarkNewInstallAndDiscover(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		c := newCluster(b, apiserver.Options{}, widgetWebhook)
		for _, path := range []string{"/api", "/apis", "/apis/example.com/v1"} {
			c.must(http.MethodGet, path, "")
		}
	}
}

// BenchmarkLifecycle is all that a small run asks of a fresh server.
func BenchmarkLifecycle(b *testing.B) {
	const list = "/apis/example.com/v1/widgets?watch=true&allowWatchBookmarks=true&sendInitialEvents=true&resourceVersionMatch=NotOlderThan"
	b.ReportAllocs()
	for b.Loop() {
		c := newCluster(b, apiserver.Options{})
		watch := c.must(http.MethodGet, list, "").Watch
		body := string(c.must(http.MethodPost, widgets, widget).Body)
		body = string(c.must(http.MethodPut, widgets+"/w", strings.Replace(body, `"generation"`, `"finalizers":["example.com/f"],"generation"`, 1)).Body)
		c.must(http.MethodPut, widgets+"/w/status", body[:len(body)-1]+`,"status":{"observedGeneration":1}}`)
		body = string(c.must(http.MethodDelete, widgets+"/w", `{"apiVersion":"v1","kind":"DeleteOptions"}`).Body)
		c.must(http.MethodPut, widgets+"/w", strings.Replace(body, `"finalizers":["example.com/f"],`, "", 1))
		if events := drain(watch); len(events) != 6 {
			b.Fatal(events)
		}
	}
}

// BenchmarkUpdate writes content that has been valid before, as most writes of a repeated scenario do.
func BenchmarkUpdate(b *testing.B) {
	c := newCluster(b, apiserver.Options{})
	body := string(c.must(http.MethodPost, widgets, widget).Body)
	colors := []string{`"red"`, `"blue"`}
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		body = string(c.must(http.MethodPut, widgets+"/w", strings.Replace(body, colors[i%2], colors[1-i%2], 1)).Body)
	}
}

// BenchmarkUpdateUnseen writes content that the schema and its CEL rule have yet to judge.
func BenchmarkUpdateUnseen(b *testing.B) {
	size := 1
	for _, others := range []int{0, 1000} {
		b.Run(fmt.Sprintf("others=%d", others), func(b *testing.B) {
			c := newCluster(b, apiserver.Options{})
			for i := range others {
				c.must(http.MethodPost, widgets, strings.Replace(widget, `"w"`, fmt.Sprintf(`"w%d"`, i), 1))
			}
			body := string(c.must(http.MethodPost, widgets, strings.Replace(widget, `"size":1`, `"size":`+strconv.Itoa(size), 1)).Body)
			b.ReportAllocs()
			for ; b.Loop(); size++ {
				body = strings.Replace(body, `"size":`+strconv.Itoa(size), `"size":`+strconv.Itoa(size+1), 1)
				body = string(c.must(http.MethodPut, widgets+"/w", body).Body)
			}
		})
	}
}

func BenchmarkMergePatch(b *testing.B) {
	c := newCluster(b, apiserver.Options{})
	c.must(http.MethodPost, widgets, widget)
	patches := []string{`{"metadata":{"finalizers":["example.com/f"]}}`, `{"metadata":{"finalizers":null}}`}
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		c.must(http.MethodPatch, widgets+"/w", patches[i%2])
	}
}

func BenchmarkCreateBuiltin(b *testing.B) {
	for _, kind := range []struct{ name, path, body string }{
		{"ConfigMap", configMaps, `{"metadata":{"generateName":"c-"},"data":{"k":"v"}}`},
		{"Deployment", "/apis/apps/v1/namespaces/default/deployments", `{"metadata":{"generateName":"d-"},"spec":{"selector":{"matchLabels":{"a":"b"}},` +
			`"template":{"metadata":{"labels":{"a":"b"}},"spec":{"containers":[{"name":"c","image":"i:1"}]}}}}`},
	} {
		b.Run(kind.name, func(b *testing.B) {
			c := newCluster(b, apiserver.Options{})
			c.must(http.MethodPost, kind.path, kind.body)
			b.ReportAllocs()
			for b.Loop() {
				c.must(http.MethodPost, kind.path+"?dryRun=All", kind.body)
			}
		})
	}
}
