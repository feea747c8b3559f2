// Package fakeremote fakes the remote APIs that operators call. New makes a
// stateful backend for a declared JSON API; FromTransport and FromResponder serve
// existing httpmock responders.
package fakeremote

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// API declares a JSON API. Its JSON form is what a scenario writes under
// `remotes`, beside `hosts`.
type API struct {
	Collections []Collection `json:"collections"`
	// Auth, when set, answers 401 to a request without the header.
	Auth *Auth `json:"auth,omitempty"`
	// RateLimit, when set, answers 429 with Retry-After past the limit.
	RateLimit *RateLimit `json:"rateLimit,omitempty"`
}

// Collection is one kind of resource.
type Collection struct {
	Name string `json:"name"`
	// Path is where the collection is listed and added to. A resource lives at
	// Path/ID. The path of a child collection holds "{parent}". Any other
	// segment in braces matches any text.
	Path string `json:"path"`
	// IDs says who picks a resource's ID: "server" (the default) or "client".
	IDs string `json:"ids,omitempty"`
	// IDField is the field of a resource that holds its ID; the default is "id".
	IDField string `json:"idField,omitempty"`
	// NumericIDs writes the IDs that the server picks as JSON numbers, not strings.
	NumericIDs bool `json:"numericIDs,omitempty"`
	// Unique names a field in which the resources under one path must differ.
	Unique string `json:"unique,omitempty"`
	// ListField is the field of a list reply that holds the resources; the default
	// is "items".
	ListField string `json:"listField,omitempty"`
	// Parent names the collection that owns these resources.
	Parent string `json:"parent,omitempty"`
	// Cascade deletes these resources with their parent. Without it, a parent
	// that has any cannot be deleted.
	Cascade bool `json:"cascade,omitempty"`
	// PageSize limits a list; zero means one page.
	PageSize int `json:"pageSize,omitempty"`
	// ReadLag is how long a write stays invisible to reads.
	ReadLag metav1.Duration `json:"readLag,omitzero"`
}

// Auth demands a header. With an empty Value, any value will do.
type Auth struct {
	Header string `json:"header"`
	Value  string `json:"value,omitempty"`
}

// RateLimit allows so many requests in each period.
type RateLimit struct {
	Requests int             `json:"requests"`
	Per      metav1.Duration `json:"per"`
}
