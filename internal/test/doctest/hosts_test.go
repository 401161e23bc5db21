package doctest

import "testing"

func TestHostsTutorial(t *testing.T) { Follow(t, "docs/tutorial-hosts.md") }
