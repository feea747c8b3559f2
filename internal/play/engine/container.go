package engine

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
	"github.com/reconsim/reconsim/internal/operator/build/wire"
	"github.com/reconsim/reconsim/internal/play/scheduler"
	"github.com/reconsim/reconsim/scenarios"
)

// enterPod answers exec, logs and port-forward in the kubelet's place, once the server has
// let them through. It reports false for anything else, and for what no rule or handler answers.
func (a *api) enterPod(req *http.Request, info apiserver.Info, input []byte) (reply, bool) {
	if info.Resource.GroupResource() != corev1.Resource("pods") || !slices.Contains([]string{"exec", "log", "portforward"}, info.Subresource) {
		return reply{}, false
	}
	refuse := func(err *apierrors.StatusError) (reply, bool) { return statusReply(err.ErrStatus), true }
	var pod corev1.Pod
	stored := a.server.Get(info.Resource.GroupResource(), info.Namespace, info.Name)
	if stored == nil || runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, &pod) != nil {
		return refuse(apierrors.NewNotFound(info.Resource.GroupResource(), info.Name))
	}
	ended := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	if pod.Status.Phase != corev1.PodRunning && (!ended || info.Subresource != "log") {
		return refuse(apierrors.NewBadRequest("pod " + pod.Name + " is not running"))
	}
	if info.Subresource == "portforward" {
		return reply{code: http.StatusOK, body: []byte(pod.Status.PodIP)}, true
	}
	query := req.URL.Query()
	call := scenarios.ContainerCall{Namespace: pod.Namespace, Pod: pod.Name, Container: cmp.Or(query.Get("container"), pod.Spec.Containers[0].Name), Stdin: input}
	if !slices.ContainsFunc(slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers), func(c corev1.Container) bool { return c.Name == call.Container }) {
		return refuse(apierrors.NewBadRequest("container " + call.Container + " is not valid for pod " + pod.Name))
	}
	if info.Subresource == "exec" {
		if call.Command = query["command"]; call.Command == nil {
			return refuse(apierrors.NewBadRequest("you must specify at least 1 command"))
		}
	}
	answer := a.answerInContainer(call)
	if answer == nil {
		return reply{}, false
	}
	return reply{code: http.StatusOK, body: []byte(answer.Stdout + answer.Stderr), header: http.Header{
		"Content-Type": {"text/plain"}, wire.ExitHeader: {strconv.Itoa(answer.ExitCode)}, wire.StdoutHeader: {strconv.Itoa(len(answer.Stdout))},
	}}, true
}

// answerInContainer asks the scenario's rules in turn, and then the harness. It may return nil.
func (a *api) answerInContainer(call scenarios.ContainerCall) *scenarios.ContainerAnswer {
	for _, rule := range a.scenario.Containers {
		here := scheduler.Matches(rule.Pod, call.Pod) || scheduler.Matches(rule.Pod, call.Namespace+"/"+call.Pod)
		switch {
		case !here || !scheduler.Matches(rule.Container, call.Container):
		case call.Command == nil && rule.Exec == "":
			return &scenarios.ContainerAnswer{Stdout: rule.Logs}
		case call.Command != nil && rule.Exec != "" && scheduler.Matches(rule.Exec, strings.Join(call.Command, " ")):
			return &scenarios.ContainerAnswer{Stdout: rule.Stdout, Stderr: rule.Stderr, ExitCode: rule.ExitCode}
		}
	}
	if a.containers == nil {
		return nil
	}
	return a.containers(call)
}
