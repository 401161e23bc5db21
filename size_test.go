package cordon_test

import (
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cordon/cordon"
)

func listOf[T any](n int, item func(int) T) (list []T) {
	for i := range n {
		list = append(list, item(i))
	}
	return list
}

func mapOf[K comparable, V any](n int, key func(int) K) map[K]V {
	m := map[K]V{}
	for i := range n {
		m[key(i)] = *new(V)
	}
	return m
}

// A search for the largest argument that is taken tries those that only just fit, and only just do not.
func TestNoSizeOfArgumentFinishesAnInstance(t *testing.T) {
	type record struct {
		Name  string
		At    time.Time
		Marks map[int]int
	}
	at := time.Unix(1, 0).In(time.FixedZone("CET", 3600))
	arguments := map[string]func(n int) any{
		"Bytes":    func(n int) any { return make([]byte, 8*n) },
		"Strings":  func(n int) any { return listOf(n, strconv.Itoa) },
		"Map":      func(n int) any { return mapOf[string, int](n, strconv.Itoa) },
		"Set":      func(n int) any { return mapOf[int32, bool](n, func(i int) int32 { return int32(i) }) },
		"Records":  func(n int) any { return listOf(n, func(i int) record { return record{"name", at, map[int]int{i: i}} }) },
		"Pointers": func(n int) any { return listOf(n, func(int) *time.Time { return &at }) },
	}
	var p cordon.Policy
	host := newHost(t)
	for limit, policy := range map[string]cordon.Policy{"memory": p.WithMemory(1 << 20), "fuel": p.WithFuel(300_000), "allocated": p.WithMaxAllocated(1 << 19)} {
		plugin, err := host.Load(t.Context(), built("sizes"), policy)
		check(t, err)
		for export, argument := range arguments {
			t.Run(limit+"/"+export, func(t *testing.T) {
				in, taken := instantiate(t, plugin), 0
				fits, over := 0, 0
				for n := 64; over == 0 || over-fits > 1; {
					results, err := in.Call(t.Context(), export, argument(n))
					if err == nil {
						taken++
						equal(t, results[0].([]any)[0], any(taken))
						fits = n
					} else {
						wantError(t, err, cordon.ErrCallArgument, "pass less")
						over = n
					}
					check(t, in.Err())
					n = (fits + over) / 2
					if over == 0 {
						n = 4 * fits
					}
				}
				if fits < 64 || limit == "memory" && export == "Bytes" && 8*fits < 900<<10 {
					t.Errorf("only a size of %d is taken", fits)
				}
			})
		}
	}
}

func TestResultThatIsTooLargeFailsOnlyItsCall(t *testing.T) {
	in := start(t, "compute", cordon.NewPolicy().WithMaxResultSize(1000))
	call(t, in, "Count")
	call(t, in, "Bytes", 900)
	wantError(t, failure(t, in, "Bytes", 1001), cordon.ErrLimitOutput)
	equal[any](t, call(t, in, "Count")[0], 2)

	in = start(t, "compute", cordon.Policy{})
	wantError(t, failure(t, in, "Shared", 60), cordon.ErrLimitOutput)
	// The export has returned by the time that copying runs out of fuel.
	wantError(t, failure(t, in, "Shared", 60, cordon.WithBudget(cordon.Budget{Fuel: 100_000})), cordon.ErrLimitFuel)
	call(t, in, "Shared", 3)
}

func TestPluginsTextInAnErrorIsCut(t *testing.T) {
	long := strings.Repeat("x", 1<<20)
	returned := failure(t, start(t, "compute", cordon.Policy{}), "Fail", long, long)
	cause, _ := errors.AsType[*cordon.PluginError](returned)

	s := newStore()
	s.get.Func = func(key string) (string, error) { return "", errors.New("no " + key) }
	s.size.Func = func(key string) int { panic(key) }
	in := start(t, "client", grantAll, s.option())
	quoted, panicked := failure(t, in, "Reword", long), failure(t, in, "Sizes", long, 1)
	for _, text := range []string{returned.Error(), cause.Code, cause.Message, quoted.Error(), panicked.Error()} {
		if len(text) > 5<<10 || !strings.Contains(text, "xxx...") {
			t.Errorf("the text has %d bytes: %.100s", len(text), text)
		}
	}
}
