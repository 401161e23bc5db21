package irtext

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cordon/cordon/internal/ir"
)

// deepestIndent keeps the text of deeply nested code linear in its size.
const deepestIndent = 24

// A listing is the state of printing one function.
type listing struct {
	*printer
	f      *ir.Func
	pos    ir.Pos
	regs   []string    // named in order of definition
	labels map[int]int // for each construct that a br names, by the index of its opening
	open   []int
}

func (p *printer) function(id uint64) {
	l := &listing{printer: p, f: &p.k.Funcs[id]}
	l.survey()
	l.header(id)
	for pc := range l.f.Code {
		l.instr(pc)
	}
	p.printf("}\n")
}

// follow keeps track of the open constructs, and returns the one that a br leaves, or -1.
func (l *listing) follow(pc int) int {
	switch in := &l.f.Code[pc]; {
	case in.Op == ir.OpEnd:
		l.open = l.open[:max(0, len(l.open)-1)]
	case in.Op == ir.OpBr && in.Aux < uint64(len(l.open)):
		return l.open[len(l.open)-1-int(in.Aux)]
	case in.Op < ir.NumOps && in.Op.Is(ir.Opens):
		l.open = append(l.open, pc)
	}
	return -1
}

// survey names the registers and the labels.
func (l *listing) survey() {
	f := l.f
	l.regs = make([]string, len(f.Regs))
	named := 0
	name := func(r ir.Reg) {
		if uint64(r) < uint64(len(l.regs)) && l.regs[r] == "" {
			l.regs[r] = "r" + strconv.Itoa(named)
			named++
		}
	}
	for r := range min(len(f.Regs), f.Captures+len(under(l.k, f.Sig).Params)) {
		name(ir.Reg(r))
	}
	var targets []int
	for pc := range f.Code {
		for _, r := range f.Code[pc].Defs {
			name(r)
		}
		if target := l.follow(pc); target >= 0 {
			targets = append(targets, target)
		}
	}
	slices.Sort(targets)
	l.open, l.labels = nil, map[int]int{}
	for i, pc := range slices.Compact(targets) {
		l.labels[pc] = i + 1
	}
}

func (l *listing) reg(r ir.Reg) string { return ref(l.regs, uint64(r)) }

func (l *listing) typedReg(r ir.Reg) string {
	return l.reg(r) + " " + l.typ(entry(l.f.Regs, uint64(r)))
}

func (l *listing) header(id uint64) {
	f := l.f
	l.printf("func ")
	if f.Wrapper {
		l.printf("wrapper ")
	}
	l.printf("%s", l.funcNames[id])
	captures := make([]ir.Reg, max(0, min(f.Captures, len(f.Regs))))
	for i := range captures {
		captures[i] = ir.Reg(i)
	}
	if len(captures) > 0 {
		l.printf("[%s]", join(captures, ", ", l.typedReg))
	}
	sig := under(l.k, f.Sig)
	l.printf("%s", l.signature(&sig, func(i int) string { return l.reg(ir.Reg(len(captures)+i)) + " " }))
	if !strings.HasPrefix(entry(l.typeNames, uint64(f.Sig)), "func(") {
		l.printf(": %s", l.typ(f.Sig))
	}
	for _, arg := range f.TypeArgs {
		l.printf(", %s", l.typ(arg))
	}
	l.printf("%s {\n", l.position(f.Pos))
}

func (l *listing) position(pos ir.Pos) string {
	before := l.pos
	l.pos = pos
	if pos.File == before.File {
		return fmt.Sprintf(" @%d", pos.Line)
	}
	return fmt.Sprintf(" @%q:%d", entry(l.k.Files, uint64(pos.File)), pos.Line)
}

func (l *listing) instr(pc int) {
	in := &l.f.Code[pc]
	depth := len(l.open)
	target := l.follow(pc)
	l.printf("%s", strings.Repeat("\t", 1+min(depth, len(l.open), deepestIndent)))
	if len(in.Defs) > 0 {
		l.printf("%s = ", join(in.Defs, ", ", l.typedReg))
	}
	l.printf("%v", in.Op)
	switch {
	case target >= 0:
		l.printf(" L%d", l.labels[target])
	case l.labels[pc] > 0:
		l.printf(" L%d:", l.labels[pc])
	case in.Op < ir.NumOps && in.Op.Info().Aux != ir.AuxNone:
		l.printf(" %s", l.immediate(in))
	}
	for _, r := range in.Args {
		l.printf(" %s", l.reg(r))
	}
	if in.Pos != l.pos {
		l.printf("%s", l.position(in.Pos))
	}
	l.printf("\n")
}

func (l *listing) immediate(in *ir.Instr) string {
	switch in.Op.Info().Aux {
	case ir.AuxBits:
		return constant(in.Aux, under(l.k, entry(l.f.Regs, uint64(entry(in.Defs, 0)))).Kind)
	case ir.AuxString:
		if in.Aux >= uint64(len(l.k.Strings)) {
			return ref(nil, in.Aux)
		}
		return strconv.Quote(l.k.Strings[in.Aux])
	case ir.AuxBounds:
		if in.Aux < 1<<len(boundNames) {
			var names [3]string
			for i, name := range boundNames {
				if in.Aux&(1<<i) != 0 {
					names[i] = name
				}
			}
			return "[" + strings.TrimSuffix(strings.Join(names[:], ":"), ":") + "]"
		}
	case ir.AuxRoutine:
		if in.Aux < uint64(ir.NumRoutines) {
			return ir.Routine(in.Aux).Info().Name
		}
	case ir.AuxGlobal:
		return ref(l.globalNames, in.Aux)
	case ir.AuxFunc:
		return ref(l.funcNames, in.Aux)
	case ir.AuxSelector:
		return ref(l.selectorNames, in.Aux)
	case ir.AuxExtern:
		return ref(l.externNames, in.Aux)
	}
	return strconv.FormatUint(in.Aux, 10)
}
