package scenarios

import (
	"strings"
	"testing"
)

func TestCatalogueLoadsByEveryName(t *testing.T) {
	all, err := Catalog()
	if err != nil || len(all) == 0 {
		t.Fatalf("Catalog() = %d scenarios, %v", len(all), err)
	}
	for _, s := range all {
		folder, _, _ := strings.Cut(s.Name, "/")
		found, err := Load(s.Path, folder)
		if err != nil {
			t.Fatal(err)
		}
		if found[0].Name != s.Name {
			t.Errorf("Load(%q) gave %q", s.Path, found[0].Name)
		}
		for _, other := range found[1:] {
			if other.Name == s.Name || !strings.HasPrefix(other.Name, folder+"/") {
				t.Errorf("Load(%q, %q) also gave %q", s.Path, folder, other.Name)
			}
		}
	}
}
