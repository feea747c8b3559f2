package fakes

import "testing"

func TestEachFakeHasHostsAndStartsAfresh(t *testing.T) {
	for _, name := range Names() {
		first, ok := New(name)
		if second, _ := New(name); !ok || first == second || len(Hosts(name)) == 0 {
			t.Errorf("%s: known %v, shared %v, hosts %v", name, ok, first == second, Hosts(name))
		}
	}
	if _, ok := New("nothing"); ok {
		t.Error("an unknown name gave a fake")
	}
}
