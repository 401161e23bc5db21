package stub

import (
	"context"
	"errors"
	"strings"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
	"github.com/cordon/cordon/internal/marshal"
)

// maxCopy bounds the bytes of the values that one call compares or returns.
const maxCopy = 256 << 20

// A set is a file's answers, ready for one instance of a kernel.
type set struct {
	externs map[string]engine.Extern // by id
	k       *ir.Kernel
	layouts *layout.Table
	dynamic *marshal.Dynamic
}

func newSet(k *ir.Kernel) *set {
	s := &set{externs: map[string]engine.Extern{}, k: k, layouts: layout.New(k)}
	s.dynamic = marshal.NewDynamic(k, s.layouts)
	s.dynamic.Strict, s.dynamic.Annotated = true, true
	return s
}

func (s *set) use(run marshal.Run) { s.dynamic.Begin(run, maxCopy) }

func (s *set) extern(b *binding, async bool) engine.Extern {
	if !async {
		return engine.Extern{Call: func(run *engine.Run, args, results engine.Addr) error {
			return s.store(run, b, s.choose(run, b, args), results)
		}}
	}
	return engine.Extern{Prompt: true, Start: func(run *engine.Run, args engine.Addr) (func(context.Context) engine.Reply, error) {
		r := s.choose(run, b, args)
		return func(context.Context) engine.Reply {
			return func(run *engine.Run, results engine.Addr) error { return s.store(run, b, r, results) }
		}, nil
	}}
}

// choose takes the first answer that matches a call and is not used up. If there is none, the run ends.
func (s *set) choose(run *engine.Run, b *binding, args engine.Addr) *reply {
	usedUp := false
	for i := range b.replies {
		switch r := &b.replies[i]; {
		case !s.matches(run, b, r, args):
		case r.times == 0 || r.used < r.times:
			r.used++
			return r
		default:
			usedUp = true
		}
	}
	s.use(run)
	var texts []string
	for i, id := range b.params {
		text, err := s.dynamic.AppendJSON(nil, id, args+b.paramOffsets[i])
		b.checkCrossing(run, err)
		texts = append(texts, diag.Clip(string(text), 400))
	}
	spelled := diag.Clip(strings.Join(texts, ", "), 1000)
	if usedUp {
		run.Stop(b.errorf("the answers for %s(%s) are used up", b.id, spelled).Fix(`add another, or take "times" off the last`))
	}
	run.Stop(b.errorf("no answer matches %s(%s)", b.id, spelled).Fix(`add one with these "args", or a last one with no "args"`))
	return nil
}

func (s *set) matches(run *engine.Run, b *binding, r *reply, args engine.Addr) bool {
	s.use(run)
	for i, pattern := range r.patterns {
		ok, err := s.dynamic.Matches(pattern, args+b.paramOffsets[i])
		b.checkCrossing(run, err)
		if !ok {
			return false
		}
	}
	return true
}

func (b *binding) checkCrossing(run *engine.Run, err error) {
	if err != nil {
		run.Stop(diag.Errorf(diag.KernelValue, "an argument of binding %s cannot cross: %v", b.id, err))
	}
}

func (s *set) store(run *engine.Run, b *binding, r *reply, results engine.Addr) (err error) {
	s.use(run)
	if r.failure != nil {
		err = s.dynamic.StoreError(b.failure, results, r.failure.Code, r.failure.Message)
	}
	for i, value := range r.values {
		err = errors.Join(err, s.dynamic.StoreAny(b.values[i], results+b.valueOffsets[i], value, "result"))
	}
	if err != nil {
		return r.errorf("%s: %v", b.id, err)
	}
	return nil
}
