package small

var sums = map[int]int{}

func Add(a, b int) int {
	sums[a] += b * 1000003 // the tests vary this number
	return a + b
}
