package faults

import (
	"context"
	"time"
)

// View is how faults make a declared remote answer one request.
type View struct {
	// Hidden is how long reads do not see what the request writes.
	Hidden time.Duration
	// PageSize, if not 0, takes the place of the declared one.
	PageSize int
}

type viewKey struct{}

// WithView returns the context of a request that is answered so.
func WithView(ctx context.Context, v View) context.Context {
	return context.WithValue(ctx, viewKey{}, v)
}

// ViewOf returns what WithView has put in a context.
func ViewOf(ctx context.Context) View {
	v, _ := ctx.Value(viewKey{}).(View)
	return v
}
