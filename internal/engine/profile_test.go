package engine

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

// byFunction sums a profile by the innermost and the outermost function of each stack.
func byFunction(pr *Profile) (flat, root map[string]int64, total int64) {
	flat, root = map[string]int64{}, map[string]int64{}
	for stack, fuel := range pr.Samples() {
		outer := stack[len(stack)-1].Lines
		flat[stack[0].Lines[0].Function] += fuel
		root[outer[len(outer)-1].Function] += fuel
		total += fuel
	}
	return flat, root, total
}

// Wherever a limit strikes, a profile changes nothing and accounts for all the fuel.
func TestProfilesAddUpAtAnyLimit(t *testing.T) {
	pr := new(Profile)
	plain, profiled := compile(t, Options{}, runaway), compile(t, Options{Profile: pr}, runaway)
	random := rand.New(rand.NewPCG(1, 2))
	var sum int64
	for range 20 {
		for _, c := range []struct {
			name string
			args []uint64
		}{
			{"Spin", nil}, {"SpinBySwitch", nil}, {"SpinByFault", nil}, {"Hoard", nil}, {"Ping", nil},
			{"Tree", []uint64{12}}, {"Deep", []uint64{random.Uint64N(2000)}}, {"Make", []uint64{random.Uint64N(8 << 20)}}, {"Make", []uint64{1 << 63}},
		} {
			b := ample
			b.Fuel = random.Int64N(1 << random.IntN(23))
			var outcomes [2]string
			for i, p := range []*Program{plain, profiled} {
				in := instantiate(t, p, Config{Limits: limits, Externs: []Extern{ping}})
				result, u, err := in.try(t.Context(), b, c.name, c.args...)
				in.Close()
				outcomes[i], sum = fmt.Sprint(result, u, err), sum+int64(i)*u.Fuel
			}
			if outcomes[0] != outcomes[1] {
				t.Fatalf("%s%v with %d fuel gives %s, and with a profile %s", c.name, c.args, b.Fuel, outcomes[0], outcomes[1])
			}
			if _, _, total := byFunction(pr); total != sum {
				t.Fatalf("after %s%v with %d fuel, the samples add up to %d of %d", c.name, c.args, b.Fuel, total, sum)
			}
		}
	}
}

// Each call of Wander recurses from one of two lines, at random, so nearly every stack is new.
const wander = `
export Start = Start
func Start(rounds int, depth int) {
	i int = var
	loop
		n = get i
		call Wander depth n
		one = const 1
		next = add n one
		set i next
		more = lt next rounds
		if more
			br 1
		end
	end
}
func Wander(depth int, seed int) {
	zero = const 0
	last = le depth zero
	if last
		return
	end
	one = const 1
	less = sub depth one
	a = const 6364136223846793005
	product = mul seed a
	next = add product one
	left = lt next zero
	if left
		call Wander less next
		return
	end
	call Wander less next
}`

func TestProfileOfDeepRecursionIsBounded(t *testing.T) {
	pr := new(Profile)
	in := instantiate(t, compile(t, Options{Profile: pr}, wander), Config{Limits: Limits{Memory: 64 << 20, CallDepth: 100_000}})
	u := want(t, in, 0, "Start", 20, 50_000)
	flat, root, total := byFunction(pr)
	// The stack is given back once Start has returned.
	if total != u.Fuel || root["main.Start"]+root["engine:collect"] != total {
		t.Errorf("of %d fuel, the samples have %d, and Start is the root of %d", u.Fuel, total, root["main.Start"])
	}
	if flat["main.Wander"] == 0 || flat["engine:stack"] == 0 || flat["main.Wander"]+flat["engine:stack"] < total*99/100 {
		t.Errorf("the fuel went to %v", flat)
	}
	if size := pr.stacks.bytes; size < maxStackBytes || size > maxStackBytes+4096 {
		t.Errorf("the stacks take %d bytes, want them to fill %d and then fold", size, maxStackBytes)
	}
}

func TestStacksThatCannotFoldAreCut(t *testing.T) {
	var s stackTable
	const stacks = 2 * maxStackBytes / 32
	for i := range stacks {
		s.add([]byte{1, 0, 0, 0, byte(i), byte(i >> 8), byte(i >> 16), 1}, 3)
	}
	var total int64
	for _, stack := range s.stacks {
		total += stack.fuel
	}
	if total != 3*stacks || s.bytes > 2*maxStackBytes+100 {
		t.Errorf("the table has %d of %d fuel, in %d bytes", total, 3*stacks, s.bytes)
	}
}
