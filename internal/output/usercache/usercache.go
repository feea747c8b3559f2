// Package usercache holds reconsim's folders in the user's cache.
package usercache

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const (
	// keepFor is how long an entry that nothing uses stays.
	keepFor = 14 * 24 * time.Hour
	// sizeLimit is the most that a folder keeps. Entries of the last inUseFor stay all the
	// same, since another command may be working with them.
	sizeLimit, inUseFor = 1 << 30, time.Hour
)

// Folder returns reconsim/name in the user's cache, less the entries that have gone stale
// and the least recently used ones that it has no room for.
func Folder(name string) (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir = filepath.Join(dir, "reconsim", name)
	entries, _ := os.ReadDir(dir) // There may be none yet.
	var newestFirst []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			newestFirst = append(newestFirst, info)
		}
	}
	slices.SortFunc(newestFirst, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var kept int64
	for _, info := range newestFirst {
		path, unused := filepath.Join(dir, info.Name()), time.Since(info.ModTime())
		if size := sizeOf(path); unused > keepFor || (unused > inUseFor && kept+size > sizeLimit) {
			_ = os.RemoveAll(path) // The next call tries again.
		} else {
			kept += size
		}
	}
	return dir, os.MkdirAll(dir, 0o700)
}

func sizeOf(entry string) (size int64) {
	_ = filepath.Walk(entry, func(_ string, info fs.FileInfo, err error) error { // What cannot be read is not counted.
		if err == nil {
			size += info.Size()
		}
		return nil
	})
	return size
}

// Use reports whether an entry exists, and keeps it from going stale.
func Use(entry string) bool { return os.Chtimes(entry, time.Now(), time.Now()) == nil }
