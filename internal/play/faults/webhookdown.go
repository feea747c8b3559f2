package faults

var webhookDown = &Kind{
	Name: "webhook-down", Sites: WebhookCall, Length: upToAMinute, Outage: true, Lasting: outageLasts,
	Manners: []Manner{{Says: "the webhook is unreachable at %s", Effect: Effect{StopsWebhooks: true}}},
}
