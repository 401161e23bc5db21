package check_test

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cordon/cordon/internal/backend/check"
	"github.com/cordon/cordon/internal/test/realcode"
)

// This file states the package's promises again, over objdump's text. It knows no encoding.

var (
	// harmless instructions touch only their operands, the flags, RAX and RDX, and need no alignment. A new form may need adding.
	harmless = regexp.MustCompile(`^(add|adc|sub|sbb|and|andn|or|xor|not|neg|inc|dec|cmp|test|i?mul|mulx|lea|bswap|movbe|mov(abs|sxd|[sz]x)?|` +
		`popcnt|[lt]zcnt|bzhi|(ro[lr]|sh[lr]|sar)x?|(cmov|set)n?([abgl]e?|[eops])|cdq|cqo|` +
		`vmov(s[sd]|ups|dqu|[dq])|v(sqrt|add|sub|mul|div|min|max|round|ucomi|cmp\w*)s[sd]|vcvtt?s[sdi]2s[sdi]|v(andn?|x?or)ps)$`)
	conditional = regexp.MustCompile(`^jn?([abgl]e?|[eops])$`)
	register    = regexp.MustCompile(`^([re]?([abcd]x|[sd]i|bp)|[abcd][hl]|([sd]i|bp)l|r([89]|1[0-4])[dwb]?|xmm\d+|0x[0-9a-f]+|1)$`)
	access      = regexp.MustCompile(`^(BYTE|[DQ]?WORD|XMMWORD) PTR (gs:)?\[(.*)\]$`)
	narrowSum   = regexp.MustCompile(`^((^|[+-])((e([abcd]x|[sd]i|bp|iz)|r([89]|1[0-4])d)(\*\d)?|0x[0-9a-f]+))+$`)
	wideSum     = regexp.MustCompile(`^(ds:0x[0-9a-f]+|\[((r([abcd]x|[sd]i|bp|iz|[89]|1[0-4])(\*\d)?|0x[0-9a-f]+)[+-]?)+\])$`)
	fixedWord   = regexp.MustCompile(`^(rsp|r15)(?:\+riz\*\d)?([+-]0x[0-9a-f]+)?$`)
)

var safeDivisions = [][]string{
	{"cmp ecx,0x1", "mov edx,0x1", "cmovb ecx,edx", "xor edx,edx", "div ecx"},
	{"cmp rcx,0x1", "mov edx,0x1", "cmovb rcx,rdx", "xor edx,edx", "div rcx"},
	{"lea edx,[rcx+0x1]", "cmp edx,0x2", "mov edx,0x1", "cmovb ecx,edx", "cdq", "idiv ecx"},
	{"lea rdx,[rcx+0x1]", "cmp rdx,0x2", "mov edx,0x1", "cmovb rcx,rdx", "cqo", "idiv rcx"},
}

const clears = "xor r11d,r11d"

type oracle struct {
	function
	rest  []instruction
	last  instruction
	frame int64
	// starts has true where the frame is given back at once.
	starts map[int64]bool
	jumps  []int64
}

// next reads some instructions if they come next.
func (o *oracle) next(texts ...string) bool {
	if len(texts) > len(o.rest) || !slices.EqualFunc(o.rest[:len(texts)], texts, func(in instruction, text string) bool { return in.text == text }) {
		return false
	}
	o.last, o.rest = o.rest[len(texts)-1], o.rest[len(texts):]
	return true
}

// number reads an instruction that has a number between two texts, if that and some others come next.
func (o *oracle) number(before, after string, others ...string) (n int64, ok bool) {
	if len(o.rest) == 0 {
		return 0, false
	}
	digits, ok := strings.CutPrefix(o.rest[0].text, before)
	n, err := strconv.ParseInt(strings.TrimSuffix(digits, after), 0, 64)
	return n, ok && err == nil && o.next(append([]string{o.rest[0].text}, others...)...)
}

// judge returns the size of a function's frame, or why it is unsafe.
func judge(f function, listing []instruction) (frame int64, _ error) {
	o := &oracle{function: f, rest: listing, starts: map[int64]bool{}}
	if !o.next(clears) || listing[len(listing)-1].end != int64(f.size) {
		return 0, errors.New("it begins or ends wrongly")
	}
	by, framed := o.number("lea rsp,[rsp", "]", "cmp rsp,QWORD PTR [r15]", "jb")
	short := o.last.target
	if framed {
		if o.frame = -by; o.frame < 0 || o.frame > check.MaxFrame || (o.frame+8)%64 != 0 {
			return 0, errors.New("its frame has a wrong size")
		}
	}
	for len(o.rest) > 0 {
		if in := o.rest[0]; !o.step() {
			return 0, fmt.Errorf("at %d, %q is unsafe", in.at, in.text)
		}
	}
	if end := o.last.text; end != "ret" && !strings.HasPrefix(end, "jmp") || framed && !o.starts[short] {
		return 0, errors.New("it runs off its end, or on a short stack")
	}
	for _, to := range o.jumps {
		if _, ok := o.starts[to]; !ok {
			return 0, fmt.Errorf("it jumps to %d", to)
		}
	}
	return o.frame, nil
}

func isEntry(target int64) bool { return target == 0 || realcode.Layout.IsEntry(realcode.Place+target) }

func isSlot(target int64) bool {
	place := realcode.Place + target
	return place%8 == 0 && place >= 0 && place < 8*int64(realcode.Layout.Slots)
}

func (o *oracle) leaves() bool {
	if len(o.rest) == 0 {
		return false
	}
	in := o.rest[0]
	return (in.text == "ret" || in.text == "jmp" && isEntry(in.target) || in.text == "jmp QWORD PTR [rip]" && isSlot(in.target)) && o.next(in.text)
}

func (o *oracle) step() (safe bool) {
	in, all := o.rest[0], o.rest
	by, moves := o.number("lea rsp,[rsp", "]")
	if o.starts[in.at] = moves; moves {
		o.number("mov eax,", "")
		return by == o.frame && o.leaves()
	}
	if mask, ok := o.number("and eax,", "", "lea r11,[rip]", "call QWORD PTR [r11+rax*8]"); ok {
		return o.frame > 0 && mask < int64(realcode.Layout.Elements) && all[1].target == -realcode.Place
	}
	if last, ok := o.number("mov r11d,", "", "cmp eax,r11d", "cmovae eax,r11d", "lea r11,[rip]", "lea r11,[r11+rax*8]", "jmp r11"); ok {
		for i := range last + 1 {
			if len(o.rest) == 0 || o.rest[0].at != all[3].target+8*i || !o.next(clears, "jmp") {
				return false
			}
			o.jumps = append(o.jumps, o.last.target)
		}
		return true
	}
	if o.frame == 0 && o.leaves() || slices.ContainsFunc(safeDivisions, func(d []string) bool { return o.next(d...) }) {
		return true
	}
	o.next(in.text)
	name, operands, _ := strings.Cut(in.text, " ")
	switch {
	case in.text == "jmp" || conditional.MatchString(in.text):
		o.jumps = append(o.jumps, in.target)
		return true
	case name == "call":
		return o.frame > 0 && (operands == "" && isEntry(in.target) || operands == "QWORD PTR [rip]" && isSlot(in.target))
	case name == "nop" || in.text == "xchg ax,ax":
		return true
	case !harmless.MatchString(name) && (name != "vmovaps" || strings.Contains(operands, "[")):
		return false
	}
	for i, operand := range strings.Split(operands, ",") {
		if operand != "" && !register.MatchString(operand) && (name != "lea" || !wideSum.MatchString(operand)) && !o.mayAccess(in, operand, i == 0) {
			return false
		}
	}
	return true
}

func (o *oracle) mayAccess(in instruction, operand string, written bool) bool {
	m := access.FindStringSubmatch(operand)
	switch {
	case m == nil:
		return false
	case m[2] != "":
		return narrowSum.MatchString(m[3])
	case m[1] == "XMMWORD":
		return false
	case m[3] == "rip":
		return !written && in.target >= int64(o.size) && in.target+8 <= int64(len(o.text))
	}
	if m = fixedWord.FindStringSubmatch(m[3]); m == nil {
		return false
	}
	offset, _ := strconv.ParseInt(m[2], 0, 64)
	if m[1] == "r15" {
		return offset >= int64(realcode.Layout.Shared) && offset+8 <= int64(realcode.Layout.SharedEnd)
	}
	return offset >= 0 && offset+8 <= o.frame && offset%64+8 <= 56
}

func (f function) check() (frame int, err error) {
	return check.Func(f.text, f.size, realcode.Place, realcode.Layout)
}

// wantSafe has both judges accept some functions, and returns their instructions.
func wantSafe(t *testing.T, funcs []function) [][]instruction {
	t.Helper()
	listings := disassemble(t, funcs)
	for i, f := range funcs {
		frame, refusal := f.check()
		if want, err := judge(f, listings[i]); refusal != nil || err != nil || int64(frame) != want {
			t.Fatalf("the checker gives %d, %v, and the oracle %d, %v, for %.2000x", frame, refusal, want, err, f.text)
		}
	}
	return listings
}
