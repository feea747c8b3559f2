package faults

import (
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

var (
	apiError    = &Kind{Name: "api-error", Sites: APICall, Manners: callFailures, Outage: true, Lasting: outageLasts}
	remoteError = &Kind{Name: "remote-error", Sites: RemoteCall, Manners: callFailures, Outage: true, Lasting: outageLasts}
)

var (
	internalError = apierrors.NewInternalError(errors.New("injected fault"))
	throttled     = apierrors.NewTooManyRequests("Too many requests, please try again later.", 1)
	unavailable   = apierrors.NewServiceUnavailable("the server is currently unable to handle the request")
	timedOut      = apierrors.NewTimeoutError("request did not complete within the allotted timeout", 0)
)

var callFailures = []Manner{
	{"500", "%s fails with a 500", Effect{Status: internalError}},
	{"500-after", "%s takes effect, but is answered with a 500", Effect{Status: internalError, Served: true}},
	{"429", "%s is throttled with a 429", Effect{Status: throttled}},
	{"503", "%s fails with a 503", Effect{Status: unavailable}},
	{"timeout", "%s times out without effect", Effect{Status: timedOut, Hangs: true}},
	{"timeout-after", "%s takes effect, but times out", Effect{Status: timedOut, Hangs: true, Served: true}},
	{"reset", "%s has its connection reset", Effect{Resets: true}},
	{"reset-after", "%s takes effect, but has its connection reset", Effect{Resets: true, Served: true}},
}
