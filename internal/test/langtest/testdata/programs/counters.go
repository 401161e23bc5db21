// An index keeps its check unless it is a counter that a branch has found below that very length.
package main

const maxInt = 1<<63 - 1

var (
	minusTwo, five = -2, 5
	table          [4]int
)

func try(name string, f func(s []int) int) {
	defer func() {
		if err, ok := recover().(error); ok {
			println(name, err.Error())
		}
	}()
	println(name, f([]int{1, 2, 3, 4, 5, 6, 7, 8}[:3]))
}

func main() {
	try("range", func(s []int) (n int) {
		for i, v := range s {
			n += s[i] * v
		}
		return n
	})
	try("steps", func(s []int) (n int) {
		for i := 1; i < len(s); i += 2 {
			n += s[i]
		}
		return n
	})
	try("negative start", func(s []int) (n int) {
		for i := -1; i < len(s); i++ {
			n += s[i]
		}
		return n
	})
	try("unknown start", func(s []int) (n int) {
		for i := minusTwo; i < len(s); i++ {
			n += s[i]
		}
		return n
	})
	try("falls", func(s []int) (n int) {
		for i := 1; i < len(s); i += -1 {
			n += s[i]
		}
		return n
	})
	try("falls later", func(s []int) (n int) {
		for i := 0; i < len(s); i++ {
			if n += s[i]; i == 2 {
				i = -5
			}
		}
		return n
	})
	try("takes another's value", func(s []int) (n int) {
		for i, j := 0, -3; i < len(s); i, j = j, j+1 {
			n += s[i]
		}
		return n
	})
	try("wraps", func(s []int) (n int) {
		for i := maxInt - 1; n == 0; i++ {
			if i < len(s) {
				n += s[i] + 1
			}
		}
		return n
	})
	try("wraps by steps", func(s []int) (n int) {
		for i := 4; n == 0; i += 1 << 62 {
			if i < len(s) {
				n += s[i] + 1
			}
		}
		return n
	})
	try("inclusive", func(s []int) (n int) {
		for i := 0; i <= len(s); i++ {
			n += s[i]
		}
		return n
	})
	try("one ahead", func(s []int) (n int) {
		for i := 0; i < len(s); i++ {
			n += s[i+1]
		}
		return n
	})
	try("capacity", func(s []int) (n int) {
		for i := 0; i < cap(s); i++ {
			n += s[i]
		}
		return n
	})
	try("another slice", func(s []int) (n int) {
		for i := range make([]int, five) {
			n += s[i]
		}
		return n
	})
	try("shrinks", func(s []int) (n int) {
		for i := 0; i < len(s); i++ {
			s = s[:len(s)-1]
			n += s[i]
		}
		return n
	})
	try("after the branch", func(s []int) (n int) {
		for i := 0; i < five; i++ {
			if i < len(s) {
				n++
			}
			n += s[i]
		}
		return n
	})
	try("branch that rejoins", func(s []int) (n int) {
		for i := 0; i < five; i++ {
			if i >= len(s) {
				if n++; n > 100 {
					return n
				}
			}
			n += s[i]
		}
		return n
	})
	try("after the loop", func(s []int) (n int) {
		i := 0
		for ; i < len(s); i++ {
			n += s[i]
		}
		return n + s[i]
	})
	try("constant", func([]int) (n int) {
		for i := 0; i < 5; i++ {
			n += table[i]
		}
		return n
	})
	try("unsigned", func(s []int) (n int) {
		for _, i := range []int{1, minusTwo, five} {
			if uint(i) < uint(len(s)) {
				n += s[i]
			}
		}
		return n
	})
}
