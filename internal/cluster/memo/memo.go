// Package memo is a bounded cache for the results of pure functions. It lets
// the thousands of servers that one process makes share compiled work.
package memo

import "sync"

// Cache keeps recently used values. It is safe for concurrent use.
type Cache[K comparable, V any] struct {
	mu    sync.Mutex
	limit int
	// Two generations approximate least-recently-used without a list to maintain.
	young, old map[K]V
}

// New returns a cache that holds at most twice limit entries.
func New[K comparable, V any](limit int) *Cache[K, V] {
	return &Cache[K, V]{limit: limit, young: map[K]V{}}
}

// Get returns the value kept for key.
func (c *Cache[K, V]) Get(key K) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	value, ok := c.young[key]
	if !ok {
		if value, ok = c.old[key]; ok {
			c.put(key, value)
		}
	}
	return value, ok
}

// Put keeps value for key.
func (c *Cache[K, V]) Put(key K, value V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.put(key, value)
}

func (c *Cache[K, V]) put(key K, value V) {
	if len(c.young) >= c.limit {
		c.old, c.young = c.young, map[K]V{}
	}
	c.young[key] = value
}

// Do returns the value kept for key, or computes and keeps it. Errors are not
// kept, and no lock is held while compute runs.
func (c *Cache[K, V]) Do(key K, compute func() (V, error)) (V, error) {
	if value, ok := c.Get(key); ok {
		return value, nil
	}
	value, err := compute()
	if err == nil {
		c.Put(key, value)
	}
	return value, err
}
