// Solves a system, and finds overlapping matrices by their addresses.
package main

import (
	"fmt"

	"gonum.org/v1/gonum/mat"
)

func main() {
	a := mat.NewDense(3, 3, []float64{4, 1, 0, 1, 3, 1, 0, 1, 2})
	var x mat.VecDense
	err := x.SolveVec(a, mat.NewVecDense(3, []float64{1, 2, 3}))
	fmt.Printf("%.6f %.6f %v\n", x.RawVector().Data, mat.Det(a), err)

	defer func() { fmt.Println(recover()) }()
	corner := a.Slice(0, 2, 0, 2)
	a.Slice(1, 3, 1, 3).(*mat.Dense).Mul(corner, corner)
}
