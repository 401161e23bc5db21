package frontend

import (
	"slices"
	"strconv"
	"strings"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/frontend/boundary"
	"github.com/cordon/cordon/internal/ir"
)

// suspects traces the errors of a refused kernel to the tests in it. It follows
// only the functions and variables that code names, and no interface, so a
// test that it leads to an error does reach that place.
type suspects struct {
	t      *translator
	all    diag.List
	errs   map[ir.Pos]diag.List
	setups map[ir.GlobalID][]ir.FuncID
}

func newSuspects(t *translator, errs diag.List) *suspects {
	s := &suspects{t, errs, map[ir.Pos]diag.List{}, map[ir.GlobalID][]ir.FuncID{}}
	for _, e := range errs {
		if parts := strings.Split(e.Pos, ":"); len(parts) > 1 && t.files[parts[0]] != 0 {
			line, _ := strconv.ParseUint(parts[1], 10, 32) // no code is on line 0
			pos := ir.Pos{File: t.files[parts[0]], Line: uint32(line)}
			s.errs[pos] = append(s.errs[pos], e)
		}
	}
	for v, id := range t.globals {
		for _, in := range t.setters[v] {
			if fn, ok := t.initFuncs[in.Initializer]; ok && fn != ir.NoFunc {
				s.setups[id] = append(s.setups[id], fn)
			}
		}
	}
	return s
}

// of returns the errors at the places that a test reaches. It is suspect too if it
// reaches a refused function, whose error may have been placed in another test.
func (s *suspects) of(test *boundary.Test) (errs diag.List, suspect bool) {
	root, ok := s.t.funcs[s.t.prog.FuncValue(test.Add)]
	if !ok {
		return nil, false
	}
	w := &suspectWalk{suspects: s, funcs: map[ir.FuncID]bool{}, globals: map[ir.GlobalID]bool{}, found: map[*diag.Error]bool{}}
	w.function(root)
	for _, e := range s.all {
		if w.found[e] {
			errs = append(errs, e)
		}
	}
	return errs, w.bodiless || errs != nil
}

type suspectWalk struct {
	*suspects
	funcs    map[ir.FuncID]bool
	globals  map[ir.GlobalID]bool
	found    map[*diag.Error]bool
	bodiless bool
}

func (w *suspectWalk) place(pos ir.Pos) {
	for _, e := range w.errs[pos] {
		w.found[e] = true
	}
}

func (w *suspectWalk) function(id ir.FuncID) {
	if w.funcs[id] {
		return
	}
	w.funcs[id] = true
	fn := &w.t.k.Funcs[id]
	w.bodiless = w.bodiless || slices.Contains(w.t.refused, id)
	for _, in := range fn.Code {
		switch w.place(in.Pos); in.Op.Info().Aux {
		case ir.AuxFunc:
			w.function(ir.FuncID(in.Aux))
		case ir.AuxGlobal:
			w.global(ir.GlobalID(in.Aux))
		}
	}
}

func (w *suspectWalk) global(id ir.GlobalID) {
	if w.globals[id] {
		return
	}
	w.globals[id] = true
	w.data(w.t.k.Globals[id].Init)
	for _, fn := range w.setups[id] {
		w.function(fn)
	}
}

func (w *suspectWalk) data(d ir.Data) {
	switch d.Form {
	case ir.FormFunc:
		w.function(ir.FuncID(d.Bits))
	case ir.FormAddr, ir.FormSlice:
		w.global(ir.GlobalID(d.Bits))
	}
	for _, elem := range d.Elems {
		w.data(elem)
	}
}
