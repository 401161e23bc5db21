package testrun

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
)

func TestPublishedModuleIsReadable(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{"outside": {}, "m/keys/a": {Data: []byte("key")}, "m/p/b": {Data: []byte("b")}}); err != nil {
		t.Fatal(err)
	}
	s := &session{Options: Options{Dir: filepath.Join(dir, "m", "p"), Published: filepath.Join(dir, "m")}}
	for name, want := range map[string]string{
		"b": "b", "../keys/a": "key", "c": "missing", "../../outside": "denied", "/b": "denied",
	} {
		if e := s.testdata(name, true); string(e.Data)+e.Failure != want {
			t.Errorf("%s gives %+v, want %s", name, e, want)
		}
	}
}
