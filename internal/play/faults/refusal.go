package faults

import (
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A policy or a quota can refuse one write for minutes, and a remote can be down for as long.
var (
	writeRefused = &Kind{
		Name: "write-refused", Sites: APIWrite, Odds: 0.1, Rate: 0.12, Premise: "a write that is refused for minutes",
		Length: lasting(2*time.Minute, 6*time.Minute), Outage: true, Lasting: "%[1]s, and so are its repeats for %[3]s",
		Manners: []Manner{{Says: "%s is denied by a policy", Effect: Effect{Status: denied, Persists: true}}},
	}
	remoteOutage = &Kind{
		Name: "remote-outage", Sites: RemoteWrite, Odds: 0.1, Rate: 0.2, Premise: "a remote that is down for minutes",
		Length: lasting(2*time.Minute, 6*time.Minute), Outage: true, Lasting: "%[1]s, and so do its repeats for %[3]s",
		Manners: []Manner{{Says: "%s fails with a 503", Effect: Effect{Status: unavailable, Persists: true}}},
	}
)

var denied = &apierrors.StatusError{ErrStatus: metav1.Status{
	Status: metav1.StatusFailure, Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden,
	Message: `admission webhook "policy.example.com" denied the request: injected fault`,
}}
