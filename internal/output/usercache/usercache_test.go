package usercache

import (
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
