package langtest

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var orderSeeds = flag.Int("order.seeds", 2, "how many programs TestOrderOfEvaluation generates")

// TestOrderOfEvaluation compares generated statements, in which every call changes
// every variable, with their native build. That is made as users make it, with inlining.
func TestOrderOfEvaluation(t *testing.T) {
	t.Parallel()
	for seed := range uint64(*orderSeeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			source, statements := orderProgram(t, seed, 400)
			file := filepath.Join(t.TempDir(), "order.go")
			writeFile(t, file, source)
			if out, err := exec.Command("go", "build", "-o", file+".exe", file).CombinedOutput(); err != nil {
				t.Fatalf("go build: %v\n%s", err, out)
			}
			want := strings.Split(execute(t, file+".exe").stderr, "\n")
			got := strings.Split(runCordon(t, "run", file).stderr, "\n")
			if len(want) != len(statements)+1 || len(got) != len(want) {
				t.Fatalf("%d lines, and %d natively, for %d statements:\n%.2000s", len(got)-1, len(want)-1, len(statements), strings.Join(got, "\n"))
			}
			for i, statement := range statements {
				if got[i] != want[i] {
					t.Errorf("%s\n got: %s\nwant: %s", statement, got[i], want[i])
				}
			}
		})
	}
}

// orderGrammar gives the forms of each kind of phrase. $kind stands for another phrase.
// The forms before the empty one end the recursion. An int is below 8, and most sequences have 16 elements.
var orderGrammar = map[string][]string{
	"int": {
		"n", "local", "own", "g.a", "p.b", "*ip", "e.a", "step()", "quick()", "change()", "three", "",
		"($int ^ $int)", "($int & $int)", "(+$int)", "int($int)", "int($byte)", "int($float)", "min($int, $int)", "(7 / $int)",
		"$slice[$int]", "$array[$int]", "rows[$int][$int]", "int($string[$int] & 7)", "$pair.a", "$ptr.b",
		"(len($slice) & 7)", "(len($string) & 7)", "(cap(s[$int:]) & 7)", "*new($int)", "*&$ptr.a", "(*&*$ptr).a",
		"byInt[$int]", "byByte[$byte]", "byFloat[$float]", "byString[$string]", "byPair[$pair]", "byWord[$word]", "byAny[$key]",
		"byString[string($bytes)]", "map[int]int{1: $int, $int + 8: $int}[1]", "any($int).(int)", "boxed.(int)", "boxedPtr.(*pair).a",
		"take($int, $int)", "inline($int, $int)", "generic($int, $int)", "spread($int, $int, $int)", "spread($slice...)", "take(two($int))",
		"see($any, $any)", "see($any, $any, $any)", "flag($bool, $int)", "$pair.value($int)", "$ptr.value($int)", "$ptr.pointer($int)",
		"e.value($int)", "iface.value($int)", "fn($int)", "apply($ptr.value, $int)", "apply(iface.value, $int)", "<-feed($int)",
		"func(x int) int { return x ^ step() }($int)", "(copy(make([]int, $int), $slice) & 7)",
	},
	"byte":  {"small", "", "uint8($int)", "(small ^ $byte)", "($bytes[$int] & 7)"},
	"float": {"real64", "", "float64($int)", "real(complex($float, $float))"},
	"bool": {
		"truth", "(step() > 3)", "", "!$bool", "($int < $int)", "($bool && $bool)", "($bool || $bool)", "($bool == $bool)",
		"($pair == $pair)", "($array != $array)", "($string < $string)", "(boxed == $int)", "(boxed != $pair)", "($ptr == $ptr)",
	},
	"string": {
		"text", "name()", "", "($string + $string)", "string($bytes)", "$string[$int:]", "text[$int:$high]", "label($string, $int)",
		"(string(rune('a' + $int)) + text)",
	},
	"bytes": {"data", "", "[]byte($string)", "data[$int:$high]"},
	"high":  {"top", "g.top", "", "$int + 8"},
	"slice": {
		"s", "list()", "", "$slice[$int:]", "s[$int:$high]", "s[:$high]", "s[$int:$int + 8:16]", "arr[$int:$high]", "rows[$int][:]",
		"[]int{$int, $int, 7: $int}", "append([]int{$int}, $slice...)", "append($slice[:1:1], $int, $int)", "lists[$int]",
	},
	"array": {"arr", "table()", "", "rows[$int]", "[16]int{$int, $int}", "[16]int($slice)"},
	"pair":  {"g", "mine", "*p", "whole()", "", "(pair{a: $int, b: $int})", "(*$ptr)", "pairs[$int]", "pair($pair)", "any($pair).(pair)"},
	"ptr":   {"p", "e.pair", "(&g)", "address()", "", "(&pair{a: $int, b: $int})", "(&pairs[$int])", "pointers[$int]"},
	"word":  {"w", "", "(word{$byte, $byte})"},
	"key":   {"boxed", "", "$int", "$byte"},
	"any":   {"boxed", "", "$int", "$byte", "$float", "$bool", "$string", "$slice", "$array", "$pair", "$ptr", "$word", "any($bool)"},
	"place": {
		"n", "local", "own", "g.a", "p.a", "*ip", "e.b", "",
		"$slice[$int]", "arr[$int]", "rows[$int][$int]", "$ptr.b", "pairs[$int].a", "byInt[$int]", "byByte[$byte]", "byPair[$pair]", "byAny[$key]",
	},
	"statement": {
		"", "see($any, $any, $any)", "note($int, $int, $int)", "$place = $int", "$place ^= $int", "$place++", "$place, $place = $int, $int",
		"$place, $place = two($int)", "$place, truth = byInt[$int]", "$place, truth = $ptr.box().(int)", "$place, truth = <-feed($int)",
		"x, y := $int, $int; note(x, y)", "var x, y = $int, $int; note(x, y)", "var x, y = $int, $int; see(&x, &y)", "var x, y any = $any, $any; see(x, y)",
		"x, y := $pair, $int; see(x, y)", "boxed, $place = $any, $int", "g, s = $pair, $slice", "text += $string",
		"lists[$int] = append(lists[n], $int)", "lists[g.a] = append(lists[g.a], $int, $int)", "lists[n] = append(lists[n], $int)",
		"note(func() (int, int, int) { return $int, $int, $int }())", "see(func() (x any, y int) { defer step(); return $any, $int }())",
		"if $bool { note(1) }", "for own = 0; own < 2 && $bool; own++ { note($int) }", "switch $int { case $int, $int + 0: note(1) }",
		"for i, x := range $slice { note(i, x, step()) }", "for _, x := range pairs[:2] { note(x.a, step()) }", "for $place = range 2 { note(n) }",
		"defer note($int, $int)", "defer see($any, $any)", "defer $ptr.value($int)", "delete(byPair, $pair)",
		"pipes[$int] <- $int", "select { case pipes[$int] <- $int: }", "select { case pipes[$int] <- $int: case <-never($int): }",
		"select { case $place = <-feed($int): case <-never($int): }",
		"see(map[int]int{$int: $int, $int + 8: $int})", "see([]any{$any, $any})", "see([]pair{{a: $int}, {b: $int}}, $int)", "see(&[]int{$int}, $int)",
	},
}

var orderHole = regexp.MustCompile(`\$[a-z]+`)

// orderPhrase expands a kind of phrase, to about some depth.
func orderPhrase(r *rand.Rand, kind string, depth int) string {
	forms := orderGrammar[kind]
	end := 0
	for forms[end] != "" {
		end++
	}
	if forms = forms[end+1:]; end > 0 && r.IntN(4) >= depth {
		forms = orderGrammar[kind][:end]
	}
	return orderHole.ReplaceAllStringFunc(forms[r.IntN(len(forms))], func(hole string) string {
		if kind == "any" || kind == "key" {
			return orderPhrase(r, hole[1:], depth)
		}
		phrase := orderPhrase(r, hole[1:], depth-1)
		if strings.HasPrefix(phrase, "*") || strings.HasPrefix(phrase, "<-") {
			phrase = "(" + phrase + ")"
		}
		return phrase
	})
}

// orderProgram returns a program that prints one line for each of its statements.
func orderProgram(t *testing.T, seed uint64, n int) (source []byte, statements []string) {
	r := rand.New(rand.NewPCG(seed, 0))
	source = readFile(t, "testdata/order/state.go")
	for i := range n {
		statement := orderPhrase(r, "statement", 3+i%3)
		statements = append(statements, statement)
		source = fmt.Appendf(source, `
func init() { cases = append(cases, case%[1]d) }

func case%[1]d() {
	local, own, three, mine := 1, 2, 3, pair{a: 4, b: 5}
	change := func() int { local, mine.a = (local+3)&7, (mine.a+5)&7; return step() }
	_, _, _ = change, own, three
	%s
	note(local, own, mine.a)
}
`, i, statement)
	}
	return source, statements
}
