package usercache

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestOnlyWhatNothingUsesGoesStale(t *testing.T) {
	g := NewWithT(t)
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	dir, err := Folder("things")
	g.Expect(err).NotTo(HaveOccurred())
	used, unused, old := filepath.Join(dir, "used"), filepath.Join(dir, "unused"), time.Now().Add(-keepFor-time.Hour)
	for _, entry := range []string{used, unused} {
		g.Expect(os.Mkdir(entry, 0o700)).To(Succeed())
		g.Expect(os.Chtimes(entry, old, old)).To(Succeed())
	}
	g.Expect(Use(used)).To(BeTrue())
	g.Expect(Folder("things")).To(Equal(dir))
	g.Expect(used).To(BeADirectory())
	g.Expect(Use(unused)).To(BeFalse())
}

func TestTheLeastRecentlyUsedMakeRoom(t *testing.T) {
	g := NewWithT(t)
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	dir, err := Folder("things")
	g.Expect(err).NotTo(HaveOccurred())
	add := func(name string, size int64, unused time.Duration) {
		entry, used := filepath.Join(dir, name), time.Now().Add(-unused)
		file := filepath.Join(entry, "sparse")
		g.Expect(errors.Join(os.Mkdir(entry, 0o700), os.WriteFile(file, nil, 0o600), os.Truncate(file, size), os.Chtimes(entry, used, used))).To(Succeed())
	}
	left := func() []os.DirEntry {
		g.Expect(Folder("things")).To(Equal(dir))
		entries, _ := os.ReadDir(dir)
		return entries
	}
	add("newer", sizeLimit*2/3, 2*inUseFor)
	add("older", sizeLimit*2/3, 3*inUseFor)
	g.Expect(left()).To(ConsistOf(HaveField("Name()", "newer")))
	add("in use", 2*sizeLimit, 0)
	g.Expect(left()).To(ConsistOf(HaveField("Name()", "in use")))
}
