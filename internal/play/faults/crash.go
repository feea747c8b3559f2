package faults

var crash = &Kind{Name: "crash", Sites: APICall | RemoteCall | Delivery | Stream, Manners: []Manner{
	{"before", "the operator crashes before %s", Effect{Crashes: true}},
	{"after", "the operator crashes after %s", Effect{Crashes: true, Served: true}},
}}
