package faults

var connectionError = &Kind{Name: "connection-error", Sites: Stream, Odds: 0.5, Rate: 0.04, Outage: true, Lasting: outageLasts, Manners: []Manner{
	{"reset", "%s has its connection refused or reset", Effect{Resets: true}},
	{"reset-after", "%s takes effect, but has its connection reset", Effect{Resets: true, Served: true}},
}}
