package faults

// These strike moves of the control plane, which knows what each does. Each has a site of
// its own, since not every Pod can be replaced or restarted.
var (
	podSlow = &Kind{
		Name: "pod-slow", Sites: PodStart, Odds: 0.15, Rate: 0.3, Length: upToAMinute, Lasting: "%[2]s takes %[3]s longer",
		Manners: []Manner{{Says: "%s takes longer"}},
	}
	podCrash = &Kind{
		Name: "pod-crash", Sites: RestartablePod, Odds: 0.15, Rate: 0.3, Length: upToAMinute, Lasting: "%[1]s, and is down for %[3]s",
		Manners: []Manner{{Says: "the Pod crashes soon after %s"}},
	}
	podEviction = &Kind{
		Name: "pod-eviction", Sites: ReplaceablePod, Odds: 0.15, Rate: 0.3,
		Manners: []Manner{{Says: "the Pod is evicted soon after %s"}},
	}
	nodeLoss = &Kind{
		Name: "node-loss", Sites: PodOnNode, Odds: 0.1, Rate: 0.3, Length: upToAMinute, Lasting: "%[1]s, and is back after %[3]s",
		Manners: []Manner{{Says: "the Pod's Node is lost soon after %s"}},
	}
	rolloutStall = &Kind{
		Name: "rollout-stall", Sites: Rollout, Odds: 0.15, Rate: 0.1, Length: upToAMinute, Lasting: "%[1]s, for %[3]s",
		Manners: []Manner{{Says: "the rollout stalls at %s"}},
	}
)
