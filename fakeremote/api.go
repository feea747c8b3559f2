package fakeremote

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// API declares a JSON API. Its JSON form is what a scenario writes under
// `remotes`, beside `hosts`.
type API struct {
	Collections []Collection `json:"collections"`
	// RateLimit, when set, answers 429 with Retry-After past the limit.
	RateLimit *RateLimit `json:"rateLimit,omitempty"`
}

// Collection is one kind of resource.
type Collection struct {
	Name string `json:"name"`
	// Path is where the collection is listed and added to. A resource lives at
	// Path/ID. The path of a child collection holds "{parent}".
	Path string `json:"path"`
	// IDs says who picks a resource's ID: "server" (the default) or "client".
	IDs string `json:"ids,omitempty"`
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

// RateLimit allows so many requests in each period.
type RateLimit struct {
	Requests int             `json:"requests"`
	Per      metav1.Duration `json:"per"`
}
