package doctest

import "testing"

func TestAuthorsTutorial(t *testing.T) { Follow(t, "docs/tutorial-authors.md") }
