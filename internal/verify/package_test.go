package verify

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/ir/irtext"
	"github.com/cordon/cordon/internal/layout"
	"github.com/cordon/cordon/internal/rules"
)

func encode(k *ir.Kernel) []byte { return ir.Encode(k, ir.DeriveManifest(k)) }

// roundTrip checks that a verified kernel survives the file format and the text form.
func roundTrip(t *testing.T, k *ir.Kernel) {
	t.Helper()
	data, text := encode(k), irtext.Print(k)
	decoded, _, err := Package(data, rules.All())
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	if got := irtext.Print(decoded); got != text || !bytes.Equal(encode(decoded), data) {
		t.Fatalf("decoding changed\n%s\nto\n%s", text, got)
	}
	parsed, err := irtext.Parse("printed.ir", text)
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	if got := irtext.Print(parsed); got != text {
		t.Fatalf("parsing changed\n%s\nto\n%s", text, got)
	}
	// Parsing numbers files and strings afresh, which changes nothing else.
	for i := range parsed.Globals {
		parsed.Globals[i].Pos.File = decoded.Globals[i].Pos.File
	}
	for i := range parsed.Funcs {
		f, original := &parsed.Funcs[i], &decoded.Funcs[i]
		f.Pos.File = original.Pos.File
		for pc := range f.Code {
			if f.Code[pc].Pos.File = original.Code[pc].Pos.File; f.Code[pc].Op == ir.OpString {
				f.Code[pc].Aux = original.Code[pc].Aux
			}
		}
	}
	if parsed.Files, parsed.Strings = k.Files, k.Strings; !bytes.Equal(encode(parsed), data) {
		t.Fatalf("the text omits something\n%s", text)
	}
}

func TestRoundTrip(t *testing.T) {
	for _, s := range samples(t, "accept") {
		t.Run(s.name, func(t *testing.T) {
			k := s.parse(t)
			roundTrip(t, k)
			decoded, m, _ := Package(encode(k), rules.All())
			if !reflect.DeepEqual(m, ir.DeriveManifest(k)) {
				t.Errorf("got manifest %+v", m)
			}
			if !reflect.DeepEqual(decoded.Funcs, k.Funcs) || !reflect.DeepEqual(decoded.Types, k.Types) {
				t.Errorf("decoding changed a function or a type")
			}
		})
	}
}

// TestIllTypedFiles checks that the format can say what an enemy would, so that
// the verifier, and not the decoder, is what refuses it.
func TestIllTypedFiles(t *testing.T) {
	for _, s := range slices.Concat(samples(t, "ops"), samples(t, "retype"), samples(t, "access")) {
		t.Run(s.name, func(t *testing.T) {
			_, _, err := Package(encode(s.parse(t)), s.rules(t))
			var errs diag.List
			errors.As(err, &errs)
			s.expect(t, errs)
		})
	}
}

func TestBadFiles(t *testing.T) {
	good := encode(samples(t, "accept")[0].parse(t))
	for _, test := range []struct {
		data []byte
		code diag.Code
		want string
	}{
		{nil, diag.PackageFormat, "is empty"},
		{good[:len(good)/2], diag.PackageFormat, "is truncated"},
		{[]byte("package main\n"), diag.PackageFormat, "looks like Go source; make one from Go source with cordon build"},
		{ir.Frame(ir.FormatVersion+1, nil), diag.PackageVersion, "upgrade Cordon"},
		{ir.Frame(ir.FormatVersion, make([]byte, ir.MaxPackageSize)), diag.PackageSize, "the limit is"},
	} {
		if _, _, err := Package(test.data, rules.Default()); !errors.Is(err, test.code) || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %s: %s", err, test.code, test.want)
		}
	}
}

// seeds returns the bodies of the samples' files.
func seeds(t testing.TB, patterns ...string) (bodies [][]byte) {
	for _, pattern := range patterns {
		for _, s := range samples(t, pattern) {
			body, err := ir.Unframe(ir.Encode(s.parse(t), &ir.Manifest{}))
			if err != nil {
				t.Fatal(err)
			}
			bodies = append(bodies, body)
		}
	}
	return bodies
}

// tryBody verifies whatever a body decodes to, and reports whether it passed.
// What passes must be safe for all that follows the verifier.
func tryBody(t *testing.T, body []byte) bool {
	k, claimed, err := ir.Decode(ir.Frame(ir.FormatVersion, body))
	if err != nil {
		return false
	}
	err = Access(k, rules.Default(), nil)
	if errors.Is(err, diag.VerifyIR) || errors.Is(err, diag.PackageSize) {
		return false
	}
	(&verifier{k: k}).manifest(claimed, ir.DeriveManifest(k))
	layout.New(k)
	roundTrip(t, k)
	return true
}

func FuzzVerify(f *testing.F) {
	for _, body := range seeds(f, "accept", "access", "tables", "data", "boundary", "code", "ops", "retype") {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body []byte) { tryBody(t, body) })
}

func TestMutations(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	passed := 0
	for _, seed := range seeds(t, "accept", "access") {
		for range 600 {
			body := bytes.Clone(seed)
			for range 1 + random.IntN(2) {
				body[random.IntN(len(body))] += byte(random.IntN(7) - 3)
			}
			if !bytes.Equal(body, seed) && tryBody(t, body) {
				passed++
			}
		}
	}
	if passed < 500 {
		t.Errorf("only %d mutants passed, too few to test what follows the verifier", passed)
	}
}
