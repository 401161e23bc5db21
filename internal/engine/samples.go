package engine

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
)

const (
	// maxStackBytes is the room for whole stacks. As much again holds shortened ones.
	maxStackBytes = 4 << 20
	// maxRecent is more samples than straight code can leave unpaid.
	maxRecent = 512
)

// A stackTable holds the fuel of each stack, in bounded memory.
type stackTable struct {
	index  map[string]int
	stacks []stackFuel // in order of first sight
	bytes  int
	recent []share // the last samples
}

type share struct {
	stack int
	fuel  int64
}

type stackFuel struct {
	key  string // entries of four bytes
	fuel int64
}

func (s *stackTable) add(key []byte, fuel int64) {
	i, ok := s.index[string(key)]
	if !ok && s.bytes > maxStackBytes {
		key = withoutRepeats(key)
		i, ok = s.index[string(key)]
		if !ok && s.bytes > 2*maxStackBytes && len(key) > 4 {
			key = binary.LittleEndian.AppendUint32(key[:4], uint32(workElided))
			i, ok = s.index[string(key)]
		}
	}
	if !ok {
		if s.index == nil {
			s.index = map[string]int{}
		}
		i = len(s.stacks)
		s.stacks = append(s.stacks, stackFuel{key: string(key)})
		s.index[s.stacks[i].key] = i
		s.bytes += len(key) + 32
	}
	s.stacks[i].fuel += fuel
	if len(s.recent) == 2*maxRecent {
		s.recent = slices.Delete(s.recent, 0, maxRecent)
	}
	s.recent = append(s.recent, share{i, fuel})
}

// withoutRepeats folds recursion out of a stack. That changes no line's own or cumulative fuel.
func withoutRepeats(key []byte) []byte {
	kept, seen := key[:0], map[[4]byte]bool{}
	for entry := range slices.Chunk(key, 4) {
		if !seen[[4]byte(entry)] {
			seen[[4]byte(entry)], kept = true, append(kept, entry...)
		}
	}
	return kept
}

// extend adds fuel to the last sample.
func (s *stackTable) extend(fuel int64) {
	last := &s.recent[len(s.recent)-1]
	last.fuel += fuel
	s.stacks[last.stack].fuel += fuel
}

// retract takes fuel from the last samples.
func (s *stackTable) retract(fuel int64) {
	for i := len(s.recent) - 1; i >= 0 && fuel > 0; i-- {
		r := &s.recent[i]
		n := min(fuel, r.fuel)
		r.fuel, fuel = r.fuel-n, fuel-n
		s.stacks[r.stack].fuel -= n
	}
}

// A Line is a call in a profile's stack. The engine's own work has only a Function.
type Line struct {
	diag.Frame
	// Start is the line at which the function is declared.
	Start int
}

// A Place is the calls that are active at one point of the code, innermost first. All but the last were inlined.
type Place struct{ Lines []Line }

// Samples yields each stack, innermost first, with its fuel. Stacks share their
// places. The order depends only on the run, and the program may be closed.
func (pr *Profile) Samples() iter.Seq2[[]*Place, int64] {
	return func(yield func([]*Place, int64) bool) {
		type key struct {
			entry     uint32
			innermost bool
		}
		places := map[key]*Place{}
		for _, s := range pr.stacks.stacks {
			var stack []*Place
			for bytes := range slices.Chunk([]byte(s.key), 4) {
				k := key{binary.LittleEndian.Uint32(bytes), len(stack) == 0}
				if places[k] == nil {
					places[k] = pr.p.place(k.entry, k.innermost)
				}
				if len(places[k].Lines) > 0 {
					stack = append(stack, places[k])
				}
			}
			if s.fuel > 0 && !yield(stack, s.fuel) {
				return
			}
		}
	}
}

var workNames = map[work]string{
	workArguments: "engine:arguments",
	workResults:   "engine:results",
	workStack:     "engine:stack",
	workAllocate:  "engine:allocate",
	workCopy:      "engine:copy",
	workCollect:   "engine:collect",
	workElided:    "...",
}

// place describes an entry of a stack. A wrapper shows only where the fuel is its own.
func (p *Program) place(entry uint32, innermost bool) *Place {
	if w := work(entry); w >= workArguments {
		return &Place{[]Line{{Frame: diag.Frame{Function: p.workName(w)}}}}
	}
	probe, place := p.module.Probes[entry], &Place{}
	for n := range p.source.Calls(probe.Pos) {
		id, pos := p.source.Call(probe.Func, probe.Pos, n)
		if p.k.Funcs[id].Wrapper && (n > 0 || !innermost) {
			continue
		}
		frame := diag.Frame{Function: p.funcName(id), File: clip(p.k.Files[pos.File]), Line: int(pos.Line)}
		place.Lines = append(place.Lines, Line{frame, int(p.k.Funcs[id].Pos.Line)})
	}
	return place
}

func (p *Program) workName(w work) string {
	if w < workSite {
		return workNames[w]
	}
	instr := &p.instrs[w-workSite]
	if instr.Op.Info().Aux == ir.AuxExtern {
		return "host:" + clip(p.k.Externs[instr.Aux].ID)
	}
	return "engine:" + instr.Op.String()
}
