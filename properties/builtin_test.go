package properties

import "testing"

func TestEachListedPropertyHasItsCheck(t *testing.T) {
	for _, property := range Builtin() {
		if property.Check == nil {
			t.Errorf("%s has no check", property.Name)
		}
	}
	if len(checks) != len(Builtin()) {
		t.Errorf("there are %d checks for %d listed properties", len(checks), len(Builtin()))
	}
}
