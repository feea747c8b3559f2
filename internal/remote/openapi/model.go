// Package openapi makes a stateful fake of a JSON API from its OpenAPI document.
//
// Infer reads the document once, into a Model: the collections that the API has, and what
// each operation does to them. A Model is small, and travels to workers as JSON. Each run
// serves it with a Backend of its own. A call that the Model does not explain is never
// answered with a success.
package openapi

import (
	"time"

	"github.com/reconsim/reconsim/internal/remote/store"
)

// Model is all that is known of an API. Backends share it, and do not change it.
type Model struct {
	// Replies come before all else, and need no document.
	Replies     []reply       `json:",omitempty"`
	Places      []*place      `json:",omitempty"`
	Collections []*collection `json:",omitempty"`
	Holds       []holding     `json:",omitempty"`
	// TokenPaths are where the document says that tokens are had.
	TokenPaths []template `json:",omitempty"`
	// Ignored are query parameters that change nothing.
	Ignored []string `json:",omitempty"`
}

// none is the index of no place, and of no collection.
const none = -1

// place is a path of the document.
type place struct {
	Path template
	// Parent is the place of the resource that the path lies under.
	Parent int
	// In lists the collections whose resources are found here. Own is the one of them that
	// is also made here.
	In  []int `json:",omitempty"`
	Own int
	// Key is the field whose value ends the path, if the path is that of one resource of many.
	Key        string `json:",omitempty"`
	Operations map[string]*operation
}

// collection is one kind of resource. A field is a path with dots.
type collection struct {
	// Path is where resources are made, and Item where each is afterwards, if anywhere.
	Path template
	Item template `json:",omitempty"`
	Form form     `json:",omitempty"`
	// Key is the field that tells resources apart, and ID the one that the server picks. If
	// they differ, the client picks the key.
	Key, ID string
	IDStyle idStyle `json:",omitempty"`
	Unique  string  `json:",omitempty"`
	// Fields are the names, as squash gives them, by which a list can be filtered.
	Fields []string `json:",omitempty"`

	// The server fills these in where a new resource lacks them.
	Defaults         store.Document `json:",omitempty"`
	Secrets, Created []string       `json:",omitempty"`
	// ParentLink is the JSON:API relationship to the parent, which is of ParentType.
	ParentLink, ParentType string `json:",omitempty"`
	// WriteOnly fields are kept, and never shown.
	WriteOnly []string `json:",omitempty"`

	// Owner is a field with the ID of a resource that this one goes with.
	Owner     string        `json:",omitempty"`
	HoldsBack bool          `json:",omitempty"`
	PutMerges bool          `json:",omitempty"`
	Unlisted  bool          `json:",omitempty"`
	PageSize  int           `json:",omitempty"`
	ReadLag   time.Duration `json:",omitempty"`
}

type form string

const (
	// links are named after other resources, and show those.
	links form = "links"
	// A single is the only resource at its path. Settings are one that is never missing.
	single   form = "single"
	settings form = "settings"
)

type idStyle string

const (
	numericID idStyle = "number"
	uuidID    idStyle = "uuid"
)

// verb is what an operation does. The empty one is not modelled.
type verb string

const (
	list   verb = "list"
	create verb = "create"
	get    verb = "get"
	put    verb = "put"
	patch  verb = "patch"
	remove verb = "delete"
	// These take a list of other resources.
	link   verb = "link"
	unlink verb = "unlink"
	relink verb = "relink"

	issueToken verb = "token"
	// These act on the place's parent.
	deleteParent verb = "delete parent"
	editParent   verb = "edit parent"
)

type operation struct {
	Does   verb `json:",omitempty"`
	Status int
	// Creates lets a put or a patch make what is missing.
	Creates bool `json:",omitempty"`
	// Sent is where the request's body has the resource.
	Sent []string `json:",omitempty"`
	// Reply is nil if a success has no body.
	Reply *envelope `json:",omitempty"`
	// Failure is the body of an error, with marks for its message and status.
	Failure   *envelope `json:",omitempty"`
	MediaType string    `json:",omitempty"`
	Paging    *paging   `json:",omitempty"`
	// Set is the merge patch of editParent.
	Set store.Document `json:",omitempty"`
}

// envelope is the JSON around what a reply is about, which goes At a path in Blank.
type envelope struct {
	Blank any      `json:",omitempty"`
	At    []string `json:",omitempty"`
	Marks []mark   `json:",omitempty"`
}

// mark is a field of an envelope that has a meaning.
type mark struct {
	At   []string
	Role role
}

// reply is a fixed answer.
type reply struct {
	Method  string
	Path    template
	Status  int
	Headers map[string]string `json:",omitempty"`
	Body    any               `json:",omitempty"`
}

// holding is a resource that exists from the start.
type holding struct {
	Place int
	// Path may have * for an ID, and then stands for every resource that is asked for there.
	Path   template
	Fields store.Document
}

// Mistake is what is wrong on a line of the document.
type Mistake struct {
	Line  int
	Cause string
}
