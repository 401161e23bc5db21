package replay

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
	"github.com/cordon/cordon/internal/marshal"
	"github.com/cordon/cordon/internal/record"
	"github.com/cordon/cordon/internal/rules"
	"github.com/cordon/cordon/internal/verify"
)

// A build is the kernel that runs, and how it relates to the one that was recorded.
type build struct {
	record.Types
	recorded *ir.Kernel
	changed  bool
	alike    map[[2]ir.TypeID]bool // by the recorded type and the running one
}

func newBuild(recorded, other []byte) (_ *build, err error) {
	everything := rules.All()
	// A recording holds no signatures, and they make no other build.
	if content, _, err := ir.Unwrap(other); err == nil {
		other = content
	}
	b := &build{changed: other != nil && !bytes.Equal(other, recorded), alike: map[[2]ir.TypeID]bool{}}
	if b.recorded, _, err = verify.Package(recorded, everything); err != nil {
		return nil, err
	}
	b.Kernel = b.recorded
	if b.changed {
		if b.Kernel, _, err = verify.Package(other, everything); err != nil {
			return nil, err
		}
	}
	b.Layouts = layout.New(b.Kernel)
	return b, nil
}

// export finds the running kernel's counterpart of a recorded export.
func (b *build) export(recorded int) (int, *diag.Error) {
	if !b.changed {
		return recorded, nil
	}
	was := &b.recorded.Exports[recorded]
	name := was.FullName()
	i := slices.IndexFunc(b.Kernel.Exports, func(e ir.Export) bool { return e.FullName() == name })
	if i < 0 {
		return 0, diag.Errorf(diag.ReplayDiverged, "the recording calls %s, which this build does not export", name).Fix("replay it against a build of the same plugin")
	}
	return i, b.checkSignature(name, b.recorded.Funcs[was.Func].Sig, b.Kernel.Funcs[b.Kernel.Exports[i].Func].Sig)
}

// checkSignature refuses a function whose recorded values would not fit it.
func (b *build) checkSignature(name string, was, now ir.TypeID) *diag.Error {
	if !b.changed || b.sameShape(was, now) {
		return nil
	}
	return diag.Errorf(diag.ReplayDiverged, "the types that cross in %s have changed since it was recorded as %s", name, marshal.Signature(b.recorded, was)).
		Fix("replay it against a build with the same parameters, results and fields")
}

// sameShape reports whether values of two types cross alike. Once it is false, it must not be asked again.
func (b *build) sameShape(was, now ir.TypeID) bool {
	if b.alike[[2]ir.TypeID{was, now}] {
		return true
	}
	b.alike[[2]ir.TypeID{was, now}] = true
	x, y := b.recorded.Under(was), b.Kernel.Under(now)
	if x.Kind != y.Kind || x.Len != y.Len || b.recorded.Wire(was) != b.Kernel.Wire(now) {
		return false
	}
	switch x.Kind {
	case ir.Signature:
		return slices.EqualFunc(x.Params, y.Params, b.sameShape) && slices.EqualFunc(x.Results, y.Results, b.sameShape)
	case ir.Struct:
		return slices.EqualFunc(exported(x), exported(y), func(f, g ir.Field) bool { return f.Name == g.Name && b.sameShape(f.Type, g.Type) })
	case ir.Array, ir.Slice, ir.Pointer:
		return b.sameShape(x.Elem, y.Elem)
	}
	return true
}

func exported(t *ir.Type) []ir.Field {
	return slices.DeleteFunc(slices.Clone(t.Fields), func(f ir.Field) bool { return f.Pkg != ir.NoPkg })
}

// recordedID returns the id of a step's binding.
func (b *build) recordedID(s *record.Step) string {
	if s.Extern < 0 || s.Extern >= len(b.recorded.Externs) {
		return ""
	}
	return b.recorded.Externs[s.Extern].ID
}

// recordedArgs returns the arguments of a step's binding, for people to read.
func (b *build) recordedArgs(run *engine.Run, s *record.Step) []json.RawMessage {
	if b.recordedID(s) == "" {
		return s.Read
	}
	return b.respell(run, b.recorded.Under(b.recorded.Externs[s.Extern].Sig).Params, s.Read)
}

func (b *build) recordedResults(export int) []ir.TypeID {
	return b.recorded.Under(b.recorded.Funcs[b.recorded.Exports[export].Func].Sig).Results
}

// respell returns values that the recording holds, of the recorded kernel's types, for people to read.
func (b *build) respell(run *engine.Run, types []ir.TypeID, values []json.RawMessage) []json.RawMessage {
	values = slices.Clone(values)
	d := marshal.NewDynamic(b.recorded, layout.New(b.recorded))
	d.Begin(run, 0)
	run.Aside(math.MaxInt64, func() {
		for i := range min(len(types), len(values)) {
			values[i] = d.Respell(types[i], values[i])
		}
	})
	return values
}

// consoleID is the binding behind print and os.Stdout.
const consoleID = "cordon.console.write"

// prints reports whether a step is one that another build need not repeat.
func (b *build) prints(s *record.Step) bool {
	return b.changed && s.Kind == record.Call && b.recordedID(s) == consoleID
}
