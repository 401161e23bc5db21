// Strings, slices, arrays, structs and maps, with their conversions and equality.
package main

type (
	letter rune
	octet  byte
	name   string
	point  struct {
		x, y float64
		_    int
	}
	record struct {
		name name
		at   [2]point
		tag  any
	}
)

func text() {
	s := "aé\xff世\U0001F600\xe4\xb8"
	for i, r := range s {
		print(i, ":", r, " ")
	}
	letters, octets := []letter(s), []octet(name(s))
	println(len(letters), len(octets), string(letters) == s, name(octets) == name(s))
	big := int64(1)<<32 + 65
	println(string(rune(big)), string(rune(-len(s))), string(rune(0xd800+len(s))))
	n := name("x")
	println(n+"y"+n+(n+"z"), min(n, "a", "y"), max(n, "a", "y"), n < "xa", n >= "x")
	b := append([]byte(nil), "héllo"...)
	println(copy(b, "J"), string(b), []byte("") == nil)
}

func slices() {
	var s []int
	for i := range 40 {
		s = append(s, i, -i)
	}
	head := s[:2:3]
	shared, apart := append(head, 100), append(head, 200, 300)
	println(s[2], shared[2], apart[2], len(apart), append([]int(nil)) == nil, s[:0] == nil)
	s = append(s[:1], s[3:]...)
	copy(s[1:], s)
	clear(s[4:])
	println(s[0], s[1], s[2], s[3], s[4], len(s))
	array, alias := [3]int(s), (*[3]int)(s)
	s[0] = 7
	println(array[0], alias[0], (*[0]int)([]int(nil)) == nil)
	for i, v := range array {
		array[2] = 50
		print(i, v, " ")
	}
	var grid [64][64]int
	grid[3][4] = 1
	copied := grid
	copied[3][4]++
	println(grid[3][4], copied[3][4], grid == copied, *new(len(grid)))
	i := 0
	i, s[i] = 1, 9
	println(s[0], s[1])
}

func equality() {
	zero := 0.0
	nan := zero / zero
	a := record{"a", [2]point{{x: 1}, {y: zero}}, 1}
	b := record{"a", [2]point{{x: 1}, {y: -zero}}, 1}
	println(a == b, any(a) == any(b), any(a) == b, a == record{}, a.tag == 1, a.tag == int8(1), a.tag != nil)
	b.tag = nan
	println(a == b, b == b, b.tag == nan, any(&a) == any(&a), any(&a) == any(&b))
	// Comparison stops at the first difference, before the field that would panic.
	println(record{name: "a", tag: []int{}} == record{name: "b", tag: []int{}})
	ch := make(chan int)
	println(ch == (<-chan int)(ch), (chan<- int)(ch) != ch, any(ch) == any((<-chan int)(ch)))

	m := map[any]int{}
	for _, key := range []any{a, a, b, b, nan, nan, zero, -zero, 1, int8(1), "a", name("a"), nil, &a, ch, 1i, true, struct{}{}} {
		m[key]++
	}
	println(len(m), m[a], m[b], m[nan], m[0.0], m[nil], m[&a], m[&b], m[1i], m[struct{}{}])
	clear(m)
	println(len(m))
}

func maps() {
	m := map[int][]int{}
	for i := range 5000 {
		m[i%1000] = append(m[i%1000], i)
	}
	total := 0
	for k, v := range m {
		total += k * len(v)
		delete(m, k)
	}
	_, ok := m[1]
	println(total, len(m), ok)

	type plain map[string]struct{ n int }
	tagged := map[string]struct {
		n int `json:"n"`
	}{"a": {1}}
	converted := plain(tagged)
	converted["b"] = struct{ n int }{2}
	println(len(tagged), tagged["b"].n, converted["a"].n)
}

func main() {
	text()
	slices()
	equality()
	maps()
}
