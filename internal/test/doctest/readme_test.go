package doctest

import "testing"

func TestREADME(t *testing.T) { Follow(t, "README.md") }
