package engine

import (
	"bytes"
	"sync"
)

// inbox is a body that goes on for as long as the run has more to say. Its zero value is empty.
type inbox struct {
	mu     sync.Mutex
	news   sync.Cond
	unread bytes.Buffer
	err    error // what a reader gets after the unread bytes
}

// write adds to the body, and ends it if err is not nil.
func (b *inbox) write(data []byte, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.err == nil {
		b.unread.Write(data)
		b.err = err
	}
	b.news.Broadcast()
}

func (b *inbox) ended() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.err != nil
}

func (b *inbox) Read(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.news.L == nil {
		b.news.L = &b.mu
	}
	for b.unread.Len() == 0 && b.err == nil {
		b.news.Wait()
	}
	if b.unread.Len() == 0 {
		return 0, b.err
	}
	return b.unread.Read(p)
}
