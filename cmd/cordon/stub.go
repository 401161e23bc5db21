package main

import (
	"context"
	"io"
	"os"
	"strings"

	"github.com/cordon/cordon/internal/bytesize"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/stub"
	"github.com/cordon/cordon/internal/verify"
)

// maxJSONSize bounds a policy or a stub file.
const maxJSONSize = 16 << 20

// readJSON reads a file of bounded size. One that is too large has the code.
func readJSON(path string, code diag.Code) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fileError("read", path, err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxJSONSize+1))
	if err != nil {
		return nil, fileError("read", path, err)
	}
	if len(data) > maxJSONSize {
		return nil, diag.Errorf(code, "the file is larger than %s", bytesize.Format(maxJSONSize)).At(path)
	}
	return data, nil
}

func readStubs(path string) (*stub.File, error) {
	data, err := readJSON(path, diag.CommandStub)
	if err != nil {
		return nil, err
	}
	return stub.Parse(path, data)
}

// bindStubs checks a stub file against a package, and returns its externs.
func bindStubs(ctx context.Context, file *stub.File, pkg []byte, access accessRules) (map[string]engine.Extern, error) {
	k, _, err := verify.Package(pkg, access.set)
	if err != nil {
		return nil, err
	}
	return file.Bind(ctx, k)
}

// remedyForStubs says how to answer the bindings that the command does not have. The path may be empty.
func remedyForStubs(err error, path string) error {
	for _, e := range details(err) {
		if e.Code != diag.LinkMissing {
			continue
		}
		if e.Remedy = "answer it with --stub FILE"; path != "" {
			e.Remedy = "add an answer for it to " + path
		}
		e.Remedy += " ('cordon inspect --stub TARGET' prints a skeleton)"
	}
	return err
}

// wantsStub reports whether a skeleton has a binding: all but those that --grant is enough for.
func wantsStub(id string) bool {
	for _, name := range []string{"console", "clock", "random", "log"} {
		if strings.HasPrefix(id, "cordon."+name+".") {
			return false
		}
	}
	return true
}
