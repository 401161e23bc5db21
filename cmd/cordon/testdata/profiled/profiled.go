// Package profiled is a plugin whose split of work is known.
package profiled

var seed = churn(10)

func step(x int) int {
	return x*x + x>>3 + x*7 // inlined
}

// churn calls itself only so that it is not inlined, and every caller runs the same code.
func churn(rounds int) int {
	if rounds < 0 {
		return churn(-rounds)
	}
	x := rounds
	for range rounds {
		x = step(x) // first step
		x = step(x) // second step
	}
	return x
}

func Split(rounds int) int {
	done := make(chan int)
	sum := churn(rounds) // a tenth
	go func() {
		done <- churn(3 * rounds) // three tenths
	}()
	sum += churn(6 * rounds) // six tenths
	return seed + sum + <-done
}

var kept []byte

func Engine(text string) string {
	from := make([]byte, 1<<20)
	for range 20 {
		kept = make([]byte, 1<<20) // allocates
		copy(kept, from)           // copies
	}
	println(text) // prints
	return string(kept)
}

func Panic(rounds int) { panic(churn(rounds)) }

func Deep() int { return Deep() + 1 }
