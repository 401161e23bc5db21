package stub

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/jsondoc"
	"github.com/cordon/cordon/internal/marshal"
)

// A binding is an extern and its answers.
type binding struct {
	entry
	id, signature  string
	params, values []ir.TypeID // values leaves out the error
	// Each is parallel to its types.
	paramOffsets, valueOffsets []uint32
	failure                    *marshal.ErrorSlot // nil if there is no error result
	replies                    []reply
}

// A reply is an answer that suits its binding.
type reply struct {
	answer
	patterns []*marshal.Pattern
	values   []*jsondoc.Value
	used     int64
}

// Bind checks every name and value of the file against a verified kernel, and
// returns externs for one instance of it, by id. Mistakes are a diag.List.
func (f *File) Bind(ctx context.Context, k *ir.Kernel) (map[string]engine.Extern, error) {
	s := newSet(k)
	var errs diag.List
	err := s.onScratch(ctx, func() {
		named := map[*ir.Extern]string{}
		for i := 0; i < len(f.entries) && len(errs) < maxErrors; i++ {
			e := f.entries[i]
			extern, err := resolve(k, e)
			if first, twice := named[extern]; twice {
				err = e.errorf("%q and %q both name the binding %s", first, e.Key, extern.ID).Fix("put their answers in one list")
			} else if err == nil {
				named[extern], err = e.Key, s.bind(extern, e)
			}
			if err != nil {
				errs = append(errs, err)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return s.externs, errs.Err()
}

// resolve finds the extern whose id is an entry's key, or else the one whose id ends in it.
func resolve(k *ir.Kernel, e entry) (*ir.Extern, *diag.Error) {
	var found *ir.Extern
	var all, ending []string
	for i := range k.Externs {
		x := &k.Externs[i]
		if x.ID == e.Key {
			return x, nil
		}
		all = append(all, diag.Clip(x.ID, 200))
		if strings.HasSuffix(x.ID, "."+e.Key) {
			found, ending = x, append(ending, diag.Clip(x.ID, 200))
		}
	}
	list := func(ids []string) string {
		return diag.Clip(strings.Join(slices.Sorted(slices.Values(ids)), ", "), 2000)
	}
	switch {
	case len(ending) == 1:
		return found, nil
	case len(ending) > 1:
		return nil, e.errorf("%q could be any of %s", e.Key, list(ending)).Fix("give more of the id")
	case len(all) == 0:
		return nil, e.errorf("the plugin calls no binding %q, nor any other", diag.Clip(e.Key, 200)).Fix("remove it")
	}
	return nil, e.errorf("the plugin calls no binding %q", diag.Clip(e.Key, 200)).Fix("remove it, or name one of %s", list(all))
}

func (s *set) bind(x *ir.Extern, e entry) *diag.Error {
	sig := s.k.Under(x.Sig)
	count, failure, err := s.dynamic.Results(sig.Results)
	if err != nil {
		return e.errorf("%s: %v", x.ID, err)
	}
	b := &binding{
		entry: e, id: x.ID, signature: marshal.Signature(s.k, x.Sig), params: sig.Params, values: sig.Results[:count], failure: failure,
		paramOffsets: s.layouts.Tuple(sig.Params).Offsets, valueOffsets: s.layouts.Tuple(sig.Results).Offsets,
	}
	for _, a := range e.answers {
		r := reply{answer: a}
		err := s.checkArgs(b, &r)
		if err == nil {
			err = s.checkResult(b, &r)
		}
		if err != nil {
			err.Message = b.id + ": " + err.Message
			return err
		}
		b.replies = append(b.replies, r)
	}
	s.externs[x.ID] = s.extern(b, x.Async)
	return nil
}

func (s *set) checkArgs(b *binding, r *reply) *diag.Error {
	if r.args.given() && len(r.args.parts()) != len(b.params) {
		return r.args.errorf("args has %d values, and needs %d", len(r.args.parts()), len(b.params)).
			Fix("it is %s, and {} matches any value", b.signature)
	}
	for i, arg := range r.args.parts() {
		pattern, err := s.dynamic.Pattern(b.params[i], arg.Value, fmt.Sprint("argument ", i+1))
		if err != nil {
			return arg.errorf("%v", err).Fix("it is %s", b.signature)
		}
		r.patterns = append(r.patterns, pattern)
	}
	return nil
}

func (s *set) checkResult(b *binding, r *reply) *diag.Error {
	parts := []node{r.result}
	switch given := r.result.given(); {
	case r.failure != nil && b.failure == nil:
		return r.errorf("it returns no error").Fix(`it is %s, so leave "error" out`, b.signature)
	case r.failure != nil, !given && len(b.values) == 0:
		return nil
	case !given:
		return r.errorf("the answer has no result").Fix(`add one, such as "result": %s`, diag.Clip(string(s.example(b.values)), 200))
	case len(b.values) == 0:
		return r.result.errorf("it returns no value").Fix(`it is %s, so leave "result" out`, b.signature)
	case len(b.values) > 1:
		parts = r.result.parts()
		if !r.result.IsList() || len(parts) != len(b.values) {
			return r.result.errorf("result must be a list of %d values, not %s", len(b.values), r.result.Brief()).
				Fix("it is %s, and a final error is not among them", b.signature)
		}
	}
	for i, part := range parts {
		name := "result"
		if len(parts) > 1 {
			name = fmt.Sprint("result ", i+1)
		}
		if err := s.dynamic.StoreAny(b.values[i], s.dynamic.Mem.Alloc(b.values[i], 1), part.Value, name); err != nil {
			return part.errorf("%v", err).Fix("write a value such as %s", diag.Clip(string(s.dynamic.Example(b.values[i])), 200))
		}
		r.values = append(r.values, part.Value)
	}
	return nil
}

// example returns a result for some types.
func (s *set) example(values []ir.TypeID) []byte {
	var texts []string
	for _, id := range values {
		text := s.dynamic.Example(id)
		s.dynamic.Mem.Charge(exampleFuel * int64(len(text)))
		texts = append(texts, string(text))
	}
	if len(texts) == 1 {
		return []byte(texts[0])
	}
	return []byte("[" + strings.Join(texts, ",") + "]")
}
