package faults

import "time"

// A watch that is down for long hears of nothing. The list that follows has only the last
// state of each object, and no word of those that have come and gone.
var watchOutage = &Kind{
	Name: "watch-outage", Sites: Delivery, Odds: 0.15, Rate: 0.1,
	Length: lasting(20*time.Second, 4*time.Minute), Lasting: "%[1]s, and must list again after %[3]s",
	Manners: []Manner{{Says: "the watch goes down at %s", Effect: Effect{Delays: true, Expires: true}}},
}
