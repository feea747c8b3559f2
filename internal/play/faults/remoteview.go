package faults

import "time"

// A scenario seldom declares all that its remote really does.
var (
	remoteLag = &Kind{
		Name: "remote-lag", Sites: DeclaredWrite, Odds: 0.15, Rate: 0.5, Premise: "a remote whose reads trail its writes",
		Length: lasting(500*time.Millisecond, 20*time.Second), Lasting: "%[1]s for %[3]s",
		Manners: []Manner{{Says: "reads do not see %s", Effect: Effect{Served: true, HidesWrite: true}}},
	}
	remotePages = &Kind{
		Name: "remote-pages", Sites: DeclaredRead, Odds: 0.1, Rate: 0.6, Premise: "a remote whose lists come in pages",
		Manners: []Manner{{Says: "from %s on, the remote's lists have one item on each page", Effect: Effect{Served: true, Pages: true}}},
	}
)
