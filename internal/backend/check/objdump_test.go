package check_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// A function is its code, and then its constants.
type function struct {
	text []byte
	size int
}

// An instruction is as objdump reads it. Offsets are from the start of its function.
type instruction struct {
	at, end int64
	text    string // less any target
	// target is where a jump or a call leads, or an address that is relative to RIP.
	target int64
}

var objdumpFlags = []string{"-D", "-z", "-b", "binary", "-m", "i386:x86-64", "-M", "intel", "--no-show-raw-insn"}

var objdumpWorks = sync.OnceValue(func() bool {
	out, err := exec.Command("objdump", "--help").Output()
	return err == nil && bytes.Contains(out, []byte("i386:x86-64"))
})

// needObjdump stands in for x/arch's decoder, which reads no VEX instruction after a segment.
func needObjdump(tb testing.TB) {
	tb.Helper()
	if !objdumpWorks() {
		tb.Skip("the independent decoder is the objdump of GNU binutils, for amd64, which is not on the PATH")
	}
}

// disassemble reads many functions at once. The gaps between them bring objdump back into step.
func disassemble(t *testing.T, funcs []function) [][]instruction {
	t.Helper()
	var all []byte
	var starts []int64
	for _, f := range funcs {
		starts = append(starts, int64(len(all)))
		all = append(append(all, f.text[:f.size]...), bytes.Repeat([]byte{0x90}, 16)...)
	}
	file := filepath.Join(t.TempDir(), "code")
	if err := os.WriteFile(file, all, 0o600); err != nil {
		t.Fatal(err)
	}
	out, err := exec.CommandContext(t.Context(), "objdump", append(objdumpFlags, file)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	listings, n := make([][]instruction, len(funcs)), 0
	for line := range strings.Lines(string(out)) {
		address, text, _ := strings.Cut(line, ":\t")
		at, err := strconv.ParseInt(strings.TrimSpace(address), 16, 64)
		if err != nil {
			continue
		}
		if n+1 < len(starts) && at >= starts[n+1] {
			n++
		}
		at -= starts[n]
		if list := listings[n]; len(list) > 0 && list[len(list)-1].end == 0 {
			list[len(list)-1].end = at
		}
		if at < int64(funcs[n].size) {
			listings[n] = append(listings[n], parseInstruction(text, at, starts[n]))
		}
	}
	return listings
}

var usesVEX = regexp.MustCompile(`^(v.*|(sh[lr]|sar|ror|mul)x|andn|bzhi)$`)

func parseInstruction(text string, at, start int64) instruction {
	in, words := instruction{at: at}, strings.Fields(text)
	// objdump shows a REX that has bits without effect. Before VEX, any is a fault.
	if len(words) > 1 && strings.HasPrefix(words[0], "rex") && !usesVEX.MatchString(words[1]) {
		words = words[1:]
	}
	last := len(words) - 1
	target, err := strconv.ParseUint(words[last], 0, 64)
	switch {
	case last > 1 && words[last-1] == "#":
		in.text = strings.Join(words[:last-1], " ")
		before, rest, _ := strings.Cut(in.text, "[rip")
		_, after, _ := strings.Cut(rest, "]")
		in.text = before + "[rip]" + after
	case last == 1 && err == nil && (words[0][0] == 'j' || words[0] == "call"):
		in.text = words[0]
	default:
		in.text = strings.Join(words, " ")
	}
	in.target = int64(target) - start
	return in
}
