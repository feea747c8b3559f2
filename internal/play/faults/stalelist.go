package faults

import "time"

// Of several API servers, the one that a restarted operator reaches may be behind.
var staleList = &Kind{
	Name: "stale-list", Sites: FirstList, Odds: 0.2, Rate: 0.6, Premise: "an API server that is behind",
	Length: lasting(2*time.Second, 20*time.Second), Lasting: "%[1]s, and catches up after %[3]s",
	Manners: []Manner{
		{"before-edit", "%s shows the objects as they were before the user's last write", Effect{Served: true, Behind: BeforeEdit}},
		{"before-removal", "%s shows the objects as they were before the last one went", Effect{Served: true, Behind: BeforeRemoval}},
	},
}
