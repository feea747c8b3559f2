package apiserver

import "context"

type behindKey struct{}

// Behind returns the context of a list, or of a watch with initial events, that is answered as
// by a server that has got no further than a revision. The watch then goes on from there.
func Behind(ctx context.Context, revision int64) context.Context {
	return context.WithValue(ctx, behindKey{}, revision)
}

// behind returns the revision that Behind has given, or 0.
func behind(ctx context.Context) int64 {
	revision, _ := ctx.Value(behindKey{}).(int64)
	return revision
}
