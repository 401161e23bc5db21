package gen

import (
	"os"
	"strings"
	"testing"
)

// The end-to-end tests run this glue, so it must be what Generate writes today.
// The command's scripts cover broken glue and wrong contracts.
func TestGlueIsCurrent(t *testing.T) {
	files, err := Generate(t.Context(), "../..", "./test/contracttest/...")
	if err != nil || len(files) != 2 {
		t.Fatalf("got %d files, want 2; error %v", len(files), err)
	}
	events, err := Generate(t.Context(), "../..", "./test/servertest/town")
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range append(files, events...) {
		old, err := os.ReadFile(f.Path)
		if err != nil || strings.ReplaceAll(string(old), "\r\n", "\n") != string(f.Source) {
			t.Errorf("%s is stale (error %v): run go generate ./...", f.Path, err)
		}
	}
}
