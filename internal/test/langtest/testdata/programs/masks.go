// Ordered comparisons of a masked value with zero, which a back end is tempted to
// merge into one test of bits.
package main

type integer interface {
	~int8 | ~uint8 | ~int32 | ~uint32 | ~int64 | ~uint64
}

// Each comparison has a function to itself, so that nothing else uses its operand.
func compare[T integer](x, y T) {
	for _, f := range []func(x, y T){
		func(x, y T) { print(x&y < 0) },
		func(x, y T) {
			if x&y < 0 {
				print("+")
			}
		},
		func(x, y T) { print(x&y <= 0) },
		func(x, y T) {
			if x&y <= 0 {
				print("+")
			}
		},
		func(x, y T) { print(x&y > 0) },
		func(x, y T) {
			if x&y > 0 {
				print("+")
			}
		},
		func(x, y T) { print(x&y >= 0) },
		func(x, y T) {
			if x&y >= 0 {
				print("+")
			}
		},
		func(x, y T) { print(x&y == 0) },
		func(x, y T) {
			if x&y == 0 {
				print("+")
			}
		},
		func(x, y T) { print((x&y)>>0 > 0) },
		func(x, y T) {
			if (x&y)>>0 > 0 {
				print("+")
			}
		},
		func(x, y T) { print(x&0x41 > 0) },
		func(x, y T) {
			if x&0x41 > 0 {
				print("+")
			}
		},
		func(x, y T) { print(min(x&y, 0)) },
		func(x, y T) { print(max(x&y, 0)) },
	} {
		f(x, y)
		print(" ")
	}
}

func count[T integer](x T) (bits int) {
	for ; x&(x-1) > 0; x &= x - 1 {
		bits++
	}
	return bits
}

func all[T integer](values ...T) {
	for _, x := range values {
		for _, y := range values {
			compare(x, y)
			println(x, y)
		}
		println(count(x))
	}
}

// The checks of bounds are such comparisons too.
var checks = []func(s []int, x, y int) int{
	func(s []int, x, y int) int { return s[:x&y][0] },
	func(s []int, x, y int) int { return len(s[0 : x&y]) },
	func(s []int, x, y int) int { return len(s[x&y : 0]) },
	func(s []int, x, y int) int { return len(s[: x&y : 0]) },
	func(s []int, x, y int) int { return len([]int(nil)[:x&y]) },
	func(s []int, x, y int) int { return len(""[x&y:]) },
	func(s []int, x, y int) int { return new([0]int)[:][x&y] },
	func(s []int, x, y int) int { return len(make([]int, x&y, 0)) },
	func(s []int, x, y int) int { return 1 << (x & y) },
}

func try(check func([]int, int, int) int, x, y int) {
	defer func() {
		if err, ok := recover().(error); ok {
			println(err.Error())
		}
	}()
	println(check([]int{7, 8, 9}, x, y))
}

func main() {
	all[int8](0, 1, 6, -1, -128)
	all[uint8](0, 1, 6, 255, 128)
	all[int32](0, 1, 6, -1, -1<<31)
	all[uint32](0, 1, 6, 1<<32-1, 1<<31)
	all[int64](0, 1, 6, -1, -1<<63)
	all[uint64](0, 1, 6, 1<<64-1, 1<<63)
	for _, check := range checks {
		try(check, 1, 2)
		try(check, 3, 6)
		try(check, -1, -2)
	}
}
