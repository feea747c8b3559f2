// Package usercache holds reconsim's folders in the user's cache.
package usercache

import (
	"os"
	"path/filepath"
	"time"
)

// keepFor is how long an entry that nothing uses stays.
const keepFor = 14 * 24 * time.Hour

// Folder returns reconsim/name in the user's cache, less the entries that have gone stale.
func Folder(name string) (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir = filepath.Join(dir, "reconsim", name)
	entries, _ := os.ReadDir(dir) // There may be none yet.
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepFor {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name())) // The next call tries again.
		}
	}
	return dir, os.MkdirAll(dir, 0o700)
}

// Use reports whether an entry exists, and keeps it from going stale.
func Use(entry string) bool { return os.Chtimes(entry, time.Now(), time.Now()) == nil }
