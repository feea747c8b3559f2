package faults

var slow = &Kind{
	Name: "slow", Sites: APICall | RemoteCall | WebhookCall | Delivery | Stream, Length: upToAMinute, Lasting: "%[2]s takes %[3]s",
	Manners: []Manner{{Says: "%s is slow", Effect: Effect{Delays: true}}},
}
