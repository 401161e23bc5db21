package forgetest

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
	"github.com/cordon/cordon/internal/lower"
	"github.com/cordon/cordon/internal/opt"
	"github.com/cordon/cordon/internal/verify"
)

// successors returns where each instruction can go next. A branch that is taken,
// or an if that is skipped, comes last. len(code) stands for leaving the function.
func successors(code []instruction) [][]int {
	closes, skips := map[int]int{}, map[int]int{}
	open := []int{-1}
	for i, in := range code {
		switch top := open[len(open)-1]; in.op {
		case opBlock, opLoop, opIf:
			open = append(open, i)
		case opElse:
			skips[top] = i + 1
		case opEnd:
			closes[top], open = i, open[:len(open)-1]
		}
	}
	next := make([][]int, len(code)+1)
	open = []int{-1}
	for i, in := range code {
		if !slices.Contains([]byte{opUnreachable, opElse, opBr, opBrTable, opReturn}, in.op) {
			next[i] = []int{i + 1}
		}
		switch in.op {
		case opBlock, opLoop:
			open = append(open, i)
		case opIf:
			skip, ok := skips[i]
			if !ok {
				skip = closes[i]
			}
			open, next[i] = append(open, i), append(next[i], skip)
		case opElse:
			next[i] = []int{closes[open[len(open)-1]]}
		case opEnd:
			open = open[:len(open)-1]
		case opReturn:
			next[i] = []int{len(code)}
		case opBr, opBrIf, opBrTable:
			for _, label := range in.immediates {
				target := open[len(open)-1-int(label)]
				if target < 0 || code[target].op != opLoop {
					target = closes[target]
				}
				next[i] = append(next[i], target)
			}
		}
	}
	return next
}

func (in instruction) is(op byte, immediate int64) bool {
	return in.op == op && in.immediates[0] == immediate
}

// isFuel reports whether an instruction leaves the fuel, which is local 0, on top of the stack.
func (in instruction) isFuel() bool { return in.is(opLocalGet, 0) || in.is(opLocalTee, 0) }

// fuelTest returns the comparison by which instruction i branches on the sign of the fuel,
// or -1 if it does not, and whether its condition holds when the fuel is negative.
func fuelTest(code []instruction, i int) (comparison int, ifSpent bool) {
	if i < 3 || code[i].op != opIf && code[i].op != opBrIf {
		return -1, false
	}
	// Near a mask, a comparison is written as the negation of its opposite.
	c, negated := i-1, code[i-1].op == opI32Eqz
	if negated {
		c--
	}
	// Whatever is or-ed with a negative number is negative.
	if c >= 2 && (code[c].op == opI32LtS || code[c].op == opI32GeS) && code[c-1].is(opI32Const, 0) &&
		(code[c-2].isFuel() || code[c-2].op == opI32Or && code[c-3].isFuel()) {
		return c, (code[c].op == opI32LtS) != negated
	}
	return -1, false
}

// A toll is what every cycle must pass. It returns the successors of instruction i that avoid it.
type toll func(code []instruction, i int, next []int) []int

// checking is the toll of finding fuel left, or else calling the engine.
func (m *module) checking() toll {
	refuels := map[int64]bool{int64(slices.Index(m.imports, "refuel")): true}
	avoid := func(code []instruction, i int, next []int) []int {
		switch comparison, ifSpent := fuelTest(code, i); {
		case comparison >= 0 && (code[i].op == opIf) == ifSpent:
			return next[:1]
		case comparison >= 0:
			return next[1:]
		case code[i].op == opCall && refuels[code[i].immediates[0]]:
			return nil
		}
		return next
	}
	// A function that cannot return without doing that itself is as good as the import.
	var helpers []int64
	for f, code := range m.bodies {
		if !reachable(paths(code, avoid))[len(code)] {
			helpers = append(helpers, int64(len(m.imports)+f))
		}
	}
	for _, f := range helpers {
		refuels[f] = true
	}
	return avoid
}

func subtractsFuel(code []instruction, i int) bool {
	return i >= 2 && code[i].op == opI32Sub && code[i-1].op == opI32Const && code[i-1].immediates[0] > 0 && code[i-2].isFuel()
}

// spending is the toll of taking something from the fuel. A function that is short of fuel or
// stack gets them from a helper and then calls itself again, once, so that helper counts too.
func (m *module) spending() toll {
	stack := int64(slices.Index(m.imports, "stack"))
	helper := len(m.imports) + slices.IndexFunc(m.bodies, func(code []instruction) bool {
		return slices.ContainsFunc(code, func(in instruction) bool { return in.is(opCall, stack) })
	})
	return func(code []instruction, i int, next []int) []int {
		if subtractsFuel(code, i) || helper >= len(m.imports) && code[i].is(opCall, int64(helper)) {
			return nil
		}
		return next
	}
}

func paths(code []instruction, avoid toll) [][]int {
	graph := successors(code)
	for i := range code {
		graph[i] = avoid(code, i, graph[i])
	}
	return graph
}

func reachable(graph [][]int) []bool {
	seen := make([]bool, len(graph))
	for work := []int{0}; len(work) > 0; {
		i := work[len(work)-1]
		if work = work[:len(work)-1]; !seen[i] {
			seen[i], work = true, append(work, graph[i]...)
		}
	}
	return seen
}

// cyclic reports whether any node is left after taking away those that nothing leads to.
func cyclic(graph [][]int) bool {
	entries := make([]int, len(graph))
	for _, next := range graph {
		for _, j := range next {
			entries[j]++
		}
	}
	var free []int
	for i, n := range entries {
		if n == 0 {
			free = append(free, i)
		}
	}
	for n := 0; n < len(free); n++ {
		for _, j := range graph[free[n]] {
			if entries[j]--; entries[j] == 0 {
				free = append(free, j)
			}
		}
	}
	return len(free) < len(graph)
}

// unmetered describes a loop or a recursion that can go round without checking the fuel, or without spending any.
func unmetered(wasm []byte) error {
	m := readModule(wasm)
	for name, avoid := range map[string]toll{"checks": m.checking(), "spends": m.spending()} {
		table := len(m.imports) + len(m.bodies) // a node that calls all that the table holds
		calls := make([][]int, table+1)
		for _, f := range m.table {
			calls[table] = append(calls[table], int(f))
		}
		for n, code := range m.bodies {
			f, graph := len(m.imports)+n, paths(code, avoid)
			if cyclic(graph) {
				return fmt.Errorf("a loop in function %d %s no fuel", f, name)
			}
			for i, free := range reachable(graph)[:len(code)] {
				if free && code[i].op == opCall {
					calls[f] = append(calls[f], int(code[i].immediates[0]))
				} else if free && code[i].op == opCallIndirect {
					calls[f] = append(calls[f], table)
				}
			}
		}
		if cyclic(calls) {
			return fmt.Errorf("a cycle of calls %s no fuel", name)
		}
	}
	return nil
}

// checkCycles checks a kernel's WebAssembly, with the optimizer and without.
func checkCycles(t *testing.T, k *ir.Kernel) {
	t.Helper()
	optimized := &opt.Optimize(k, opt.All).Kernel
	check(t, verify.Optimized(optimized))
	for k, passes := range map[*ir.Kernel]opt.Pass{k: 0, optimized: opt.All} {
		if m, err := lower.Lower(t.Context(), k, layout.New(k), passes); !errors.Is(err, diag.PackageSize) {
			check(t, err)
			check(t, unmetered(m.Wasm))
		}
	}
}

// cycles has a kernel for each way of going round. Each exports F.
var cycles = map[string]string{
	"loop":      "func F() {\nloop\nbr 0\nend\n}",
	"switch":    "func F(i int) {\nloop\nswitch 1 i\nend\n}",
	"outer":     "func F() {\nloop\nblock\nbr 1\nend\nend\n}",
	"raise":     "func F() {\nloop\nguard\nraise\nend\nbr 0\nend\n}",
	"recursion": "func F() {\ncall F\n}",
	"mutual":    "func F() {\ncall G\n}\nfunc G() {\ncall F\n}",
	"value":     "func F() {\nf func() = closure F\ncallvalue f\n}",
	"compare":   "func F(a string, b string) bool {\nless = lt a b\nreturn less\n}",
	"method": `type T int
		type I interface{ M() }
		method (T) M() = F
		func F(t T) {
			i I = box t
			invoke M i
		}`,
}

// TestEveryCycleIsMetered also shows that the check can fail, by disabling the
// tests of the fuel and the subtractions from it. Generated kernels and programs get the same check.
func TestEveryCycleIsMetered(t *testing.T) {
	for name, text := range cycles {
		t.Run(name, func(t *testing.T) {
			k := parse(t, text+"\nexport F = F")
			check(t, verify.Kernel(k))
			checkCycles(t, k)
			m, err := lower.Lower(t.Context(), k, layout.New(k), opt.All)
			check(t, err)

			// The comparisons become x&0, and the subtractions x|n.
			unchecked, free := bytes.Clone(m.Wasm), bytes.Clone(m.Wasm)
			needed := 0
			for _, code := range readModule(m.Wasm).bodies {
				for i := range code {
					if c, _ := fuelTest(code, i); c >= 0 {
						one := bytes.Clone(m.Wasm)
						one[code[c].offset], unchecked[code[c].offset] = opI32And, opI32And
						if unmetered(one) != nil {
							needed++
						}
					} else if subtractsFuel(code, i) {
						free[code[i].offset] = opI32Or
					}
				}
			}
			if unmetered(unchecked) == nil || unmetered(free) == nil {
				t.Errorf("without checks: %v; without spending: %v", unmetered(unchecked), unmetered(free))
			}
			if needed == 0 && name != "raise" { // which passes two: a landing's and a branch's
				t.Error("no single check is missed when it is removed")
			}
		})
	}
}
