package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/bytesize"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/policy"
	"github.com/cordon/cordon/internal/sandbox"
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

// bindStubs checks a stub file against a package, and returns its answers as bindings.
func bindStubs(ctx context.Context, file *stub.File, pkg []byte, access accessRules) ([]cordon.Binding, error) {
	k, _, err := verify.Package(pkg, access.set)
	if err != nil {
		return nil, err
	}
	funcs, err := file.Bind(ctx, k)
	if err != nil {
		return nil, err
	}
	var bindings []cordon.Binding
	for _, e := range k.Externs {
		if f, ok := funcs[e.ID]; ok {
			bindings = append(bindings, cordon.Binding{
				ID: e.ID, Version: fmt.Sprint(e.Major, ".", e.Minor), Capability: e.Capability, Effects: cordon.Effects(e.Effects),
				Async: e.Async, Audit: cordon.AuditSummary, Func: sandbox.RawFunc(f),
			})
		}
	}
	return bindings, nil
}

// offerStubs puts stubs in place of the standard bindings with their ids, and grants what they need.
// It withdraws any standard binding that would gain by such a grant.
func offerStubs(stubs, standard []cordon.Binding, given cordon.Policy) ([]cordon.Binding, cordon.Policy) {
	p := given
	allows := func(need policy.Need) bool {
		_, refusals := (*policy.Policy)(&given).Authorize(need, new(policy.Ledger))
		return len(refusals) == 0
	}
	for _, s := range stubs {
		async := s.Async && !allows(policy.Need{Async: true})
		if async {
			p = p.AllowAsync()
		}
		granted := !allows(policy.Need{Capability: s.Capability, Effects: ir.Effects(s.Effects)})
		if granted {
			p = p.Grant(s.Capability, cordon.AllEffects)
		}
		standard = slices.DeleteFunc(slices.Clone(standard), func(b cordon.Binding) bool {
			return b.ID == s.ID || async && b.Async || granted && b.Capability == s.Capability
		})
	}
	return slices.Concat(standard, stubs), p
}

// remedyForStubs says how to answer the bindings that the command does not have. The path may be empty.
func remedyForStubs(err error, path string) error {
	for _, e := range details(err) {
		if e.Code != diag.LinkMissing {
			continue
		}
		if strings.Contains(e.Message, "binding cordon.store.") {
			e.Remedy = storeRemedy
			continue
		}
		e.Remedy = "answer it with --stub FILE"
		if path != "" {
			e.Remedy = "add an answer for it to " + path
		}
		e.Remedy += " ('cordon inspect --stub TARGET' prints a skeleton)"
	}
	return err
}

// wantsStub reports whether a skeleton has a binding: all but those that --grant and --store are enough for.
func wantsStub(id string) bool {
	for _, name := range []string{"console", "clock", "random", "log", "store", "http"} {
		if strings.HasPrefix(id, "cordon."+name+".") {
			return false
		}
	}
	return true
}
