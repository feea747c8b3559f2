// Command visitor goes into the Pod "db" in each way that client-go has, and writes what it
// finds to the ConfigMap "report".
package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/client-go/transport/spdy"
)

func must[T any](value T, err error) T {
	utilruntime.Must(err)
	return value
}

func main() {
	ctx, config := context.Background(), must(rest.InClusterConfig())
	client := corev1client.NewForConfigOrDie(config)
	for must(client.Pods("default").Get(ctx, "db", metav1.GetOptions{})).Status.Phase != corev1.PodRunning {
		time.Sleep(time.Second)
	}
	pod := func(subresource string) *rest.Request {
		return client.RESTClient().Post().Namespace("default").Resource("pods").Name("db").SubResource(subresource)
	}
	run := func(executor remotecommand.Executor) string {
		var stdout, stderr strings.Builder
		err := executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdin: strings.NewReader("input"), Stdout: &stdout, Stderr: &stderr})
		return fmt.Sprint(stdout.String(), "|", stderr.String(), "|", err)
	}
	report := map[string]string{
		"spdy":      run(must(remotecommand.NewSPDYExecutor(config, "POST", pod("exec").Param("command", "status").Param("command", "-v").URL()))),
		"websocket": run(must(remotecommand.NewWebSocketExecutor(config, "GET", pod("exec").Param("command", "cat").URL().String()))),
		"logs":      string(must(client.Pods("default").GetLogs("db", &corev1.PodLogOptions{}).DoRaw(ctx))),
	}

	transport, upgrader, err := spdy.RoundTripperFor(config)
	utilruntime.Must(err)
	ready := make(chan struct{})
	dialer := spdy.NewDialer(upgrader, &http.Client{Transport: transport}, "POST", pod("portforward").URL())
	go must(portforward.New(dialer, []string{"9000:8080"}, nil, ready, nil, nil)).ForwardPorts()
	<-ready
	report["forwarded"] = strings.TrimSpace(string(must(io.ReadAll(must(http.Get("http://127.0.0.1:9000/things")).Body))))

	_, _ = client.ConfigMaps("default").Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "report"}, Data: report}, metav1.CreateOptions{})
	select {}
}
