package replay_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/internal/diag"
)

func zip(text []byte) []byte {
	var file bytes.Buffer
	w := gzip.NewWriter(&file)
	_, _ = w.Write(text) // a buffer takes everything
	_ = w.Close()
	return file.Bytes()
}

func TestFilesThatDoNotReplay(t *testing.T) {
	s := newSession(t, everything, roomy)
	history(s)
	good := save(t, s.recording)
	edit := func(from, to string) []byte {
		text := unzip(t, good)
		if !bytes.Contains(text, []byte(from)) {
			t.Fatalf("the recording has no %s", from)
		}
		return zip(bytes.Replace(text, []byte(from), []byte(to), 1))
	}
	flipped := bytes.Clone(good)
	flipped[len(flipped)-20] ^= 1
	for name, c := range map[string]struct {
		file []byte
		code diag.Code
		says string
	}{
		"empty":          {nil, diag.ReplayFormat, "is empty"},
		"a package":      {must(pluginPackage())(t), diag.ReplayFormat, "not a Cordon recording"},
		"other gzip":     {zip([]byte("hello")), diag.ReplayFormat, "not a Cordon recording"},
		"truncated":      {good[:len(good)-5], diag.ReplayFormat, "damaged"},
		"flipped":        {flipped, diag.ReplayFormat, "damaged"},
		"newer":          {edit(`"version":2`, `"version":3,"memory":"1MiB"`), diag.ReplayFormat, "format version 3"},
		"bad package":    {edit(`"package":"`, `"package":"AAAA`), diag.PackageFormat, "not a Cordon package"},
		"bad export":     {edit(`"export":-1`, `"export":99`), diag.ReplayFormat, "no export"},
		"short value":    {edit(`"data":"AWE="`, `"data":"CWE="`), diag.ReplayFormat, "does not suit"},
		"bad order":      {edit(`"order":[`, `"order":[77,`), diag.ReplayFormat, "does not suit"},
		"other argument": {edit(`"data":"AWE="`, `"data":"AWI="`), diag.ReplayDiverged, `calls host.api.Store.Get("b"), where the recorded one called host.api.Store.Get("a")`},
		"other result":   {edit(`number 1`, `number 9`), diag.ReplayDiverged, "Lookup ended otherwise"},
		// Were the order of allocation not repeated, the addresses that Where returns would differ.
		"no order": {edit(`"order":[`, `"ignored":[`), diag.ReplayDiverged, "Where ended otherwise"},
	} {
		if err := play(t.Context(), c.file, time.Minute).err; !errors.Is(err, c.code) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: got %v, want %s and %q", name, err, c.code, c.says)
		}
	}
}

// FuzzReplay changes the lines after the header, of a plugin that is quick to load.
func FuzzReplay(f *testing.F) {
	host := must(cordon.NewHost(cordon.WithBindings(bindings()...)))(f)
	defer host.Close()
	pkg := must(compiler.Build(f.Context(), "testdata/small"))(f)
	s := &session{TB: f, plugin: must(host.Load(f.Context(), pkg, everything.WithMemory(1<<20)))(f)}
	s.restart(roomy)
	s.call("", "Relay", map[string]any{"Name": "a", "Children": []any{map[string]any{"Name": "b"}}})
	s.call(cordon.ErrKernelError, "Fetch", 0)
	s.call(cordon.ErrKernelPanic, "Fetch", 1)
	header, lines, _ := bytes.Cut(unzip(f, save(f, s.recording)), []byte("\n"))
	f.Add(lines)
	f.Fuzz(func(t *testing.T, lines []byte) {
		err := play(t.Context(), zip(fmt.Appendf(nil, "%s\n%s", header, lines)), time.Second).err
		// A recording may itself say that a call ended with an internal error.
		if e, ok := errors.AsType[*diag.Error](err); err != nil && (!ok || e.Code == diag.Internal && !bytes.Contains(lines, []byte(diag.Internal))) {
			t.Fatal(err)
		}
	})
}
