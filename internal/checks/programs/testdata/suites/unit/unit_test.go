package unit

import "testing"

func TestWithoutACluster(t *testing.T) { t.Fatal("reconsim test must not run this") }
