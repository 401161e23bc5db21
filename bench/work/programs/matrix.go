package programs

// Matrix multiplies two matrices of n by n, and returns a weighted sum of the product.
func Matrix(n int) int {
	a, b := newMatrix(n, n), newMatrix(n, n)
	for i := range n {
		for j := range n {
			a[i][j] = float64((i*7+j*3)%17) / 4
			b[i][j] = float64((i*5+j*11)%13) - 5.5
		}
	}
	sum := 0.0
	for i, row := range multiply(a, b) {
		for j, v := range row {
			sum += v * float64((i+2*j)%7)
		}
	}
	return int(sum * 8)
}

func newMatrix(rows, columns int) [][]float64 {
	m := make([][]float64, rows)
	for i := range m {
		m[i] = make([]float64, columns)
	}
	return m
}

func multiply(a, b [][]float64) [][]float64 {
	c := newMatrix(len(a), len(b[0]))
	for i := range a {
		for j := range b[0] {
			sum := 0.0
			for k := range b {
				sum += a[i][k] * b[k][j]
			}
			c[i][j] = sum
		}
	}
	return c
}
