package langtest

import (
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/internal/frontend"
	"github.com/cordon/cordon/internal/rules"
)

var repetition = regexp.MustCompile(`«(\d+)\|(.*?)»`)

// expand repeats the text of each «N|text», with # counting from 0.
func expand(source string) []byte {
	return []byte(repetition.ReplaceAllStringFunc(source, func(s string) string {
		m := repetition.FindStringSubmatch(s)
		n, _ := strconv.Atoi(m[1])
		var out strings.Builder
		for i := range n {
			out.WriteString(strings.ReplaceAll(m[2], "#", strconv.Itoa(i)) + "\n")
		}
		return out.String()
	}))
}

// chainProgram has chains of else if that are long enough for the loader to rewrite.
const chainProgram = `package main

var calls int

func count(x int) int { calls++; return x }

func plain(x int) (r int) {
	if x < 0 {
	«150|} else if count(x) == # { y := #; r = 2*y»
	}
	return r + 1
}

func terminating(x int) int {
	if x < 0 { panic("negative")
	«70|} else if x == # { if x%2 == 0 { return # } else { return -# }»
	} else { panic("large") }
}

func undecided(x int) int {
	if x < 0 { for {}
	«70|} else if x == # { switch { default: return # }»
	} else { return -1 }
}

func scoped(x any) string {
	s := "outer"
	if n, ok := x.(int); !ok { return s
	«70|} else if k := count(n); k == # { return "own"»
	} else if m := 2*n; m == 150 { return "twice"
	«70|} else if n := n + m; n == 300+# { s += "!"»
	} else if s := "inner"; m > 1000 { return s
	«70|} else if m == 400+# { return s»
	}
	return s
}

func jumps() (sum int) {
outer:
	for round := range 2 {
		for x := range func(yield func(int) bool) { for i := 0; yield(i); i++ {} } {
			if x == 71+round { break
			«70|} else if x == # && x%3 == 0 { continue»
			«70|} else if x == # { defer func() { sum += # }()»
			} else if round == 1 { break outer }
			sum += x
		}
	}
	return sum
}

func main() {
	for x := 0; x < 240; x += 3 {
		println(plain(x), terminating(x%70), undecided(x), scoped(x), calls)
	}
	println(scoped(""), scoped(600), jumps())
}`

// tableProgram has literals that are large enough to be static data with holes.
const tableProgram = `package main

var order []int

func note(x int) int { order = append(order, x); return x }

type row struct {
	name  string
	n     int
	_     int
	tags  map[string]bool
	next  *row
	value any
	f     func() int
}

type names map[int]string

var base = note(7)

var rows = []row{
	«400|{name: "r#", n: #, next: &row{n: -#}, value: [2]int{#, 1}},»
	{"all", note(1), 2, map[string]bool{"a": note(3) > 0}, &row{n: note(4)}, names{1: "one"}, func() int { return base }},
	{value: row{n: note(6), tags: map[string]bool{}}, n: note(5)},
	{value: &row{n: base}, tags: map[string]bool{}},
	{value: names(map[int]string{note(8): "eight"})},
}

var index = map[string][]rune{
	«1100|"k#": {#, 'x'},»
	string(rune('a' + base)): nil,
	"h": {1},
}

var nested = map[[2]int]map[any]*row{
	«700|{#, 1}: {#: {n: #}},»
}

var sparse = [...]uint16{
	«2100|#*97: #,»
}

var sparseRows = []*row{
	«1100|#*31 + 5: {n: #},»
	3: {n: note(9)},
}

var bytes = [4000]byte{
	«2100|# % 251,»
	byte(note(10)),
}

var gappy = [...]uint32{
	«3000|#*3: #,»
}

func main() {
	for _, x := range order {
		print(x, " ")
	}
	all := rows[400]
	println(len(rows), rows[399].name, rows[399].next.n, rows[7].value.([2]int)[0], rows[7].tags == nil)
	println(all.n, all.tags["a"], all.next.n, all.value.(names)[1], all.f())
	println(rows[401].value.(row).n, rows[401].n, rows[402].value.(*row).n, rows[402].tags != nil, rows[403].value.(names)[8])
	index["k5"][0]++
	println(len(index), index["k5"][0], cap(index["k1099"]), len(index["h"]), len(nested), nested[[2]int{699, 1}][699].n)
	println(len(sparse), sparse[97*2099], sparse[98], len(sparseRows), sparseRows[36].n, sparseRows[3].n, sparseRows[4] == nil)
	println(bytes[252], bytes[2100], bytes[3999], len(gappy), gappy[8997])
}`

func TestTablesAreData(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "main.go")
	writeFile(t, file, expand(`package main
var gappy = [...]uint32{«9000|#*3: #,»}
var sparse = [...]uint32{«9000|#*99: #,»}
var lists = map[int][]string{«9000|#: {"#"},»}
var mixed = [...]int{«9000|#,» len(lists)}
func main() { println(gappy[3], sparse[99], lists[1][0], mixed[9000]) }`))
	k, _, err := frontend.Compile(t.Context(), file, rules.Default())
	if err != nil {
		t.Fatal(err)
	}
	instrs := 0
	for _, fn := range k.Funcs {
		instrs += len(fn.Code)
	}
	if instrs > 4000 {
		t.Errorf("four tables of 9000 entries take %d instructions", instrs)
	}
}

// It is not parallel, since it counts what the whole process allocates.
func TestLongChainsCostInProportion(t *testing.T) {
	cost := func(arms int) uint64 {
		file := filepath.Join(t.TempDir(), "main.go")
		writeFile(t, file, expand(fmt.Sprintf(`package chain
func F(x, r int) int { if x < 0 { «%d|} else if x < # { r = x * #» }; return r }`, arms)))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		if _, err := compiler.Build(t.Context(), file); err != nil {
			t.Fatal(err)
		}
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	cost(1) // loads the runtime
	if short, long := cost(1500), cost(6000); long > 6*short {
		t.Errorf("a chain four times as long allocates %d bytes, against %d", long, short)
	}
}
