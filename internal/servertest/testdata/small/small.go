package small

var sums = map[int]int{}

func Add(a, b int) int {
	sums[a&7] += b
	return a + b
}
