package faults

var watchBreak = &Kind{Name: "watch-break", Sites: Delivery, Manners: []Manner{
	{"closed", "the watch is closed at %s", Effect{EndsWatch: true}},
	{"expired", "the watch expires at %s, and must list again", Effect{EndsWatch: true, Expires: true}},
}}
