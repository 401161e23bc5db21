package goroutine

import (
	"runtime"
	"sync"
	"testing"
)

// deepID grows the stack, and so moves it.
func deepID(depth int) ID {
	if depth == 0 {
		runtime.GC()
		return Current()
	}
	return deepID(depth - 1)
}

func TestIDsAreStableAndDistinct(t *testing.T) {
	const count = 20
	ids, release := make(chan ID), make(chan struct{})
	var wg sync.WaitGroup
	for range count {
		wg.Go(func() {
			id := Current()
			if later := deepID(10_000); later != id || id == 0 || id%8 != 0 {
				t.Errorf("the ID was %#x, and then %#x", id, later)
			}
			ids <- id
			<-release
		})
	}
	seen := map[ID]bool{Current(): true}
	for range count {
		seen[<-ids] = true
	}
	close(release)
	wg.Wait()
	if len(seen) != count+1 {
		t.Errorf("%d goroutines have %d IDs", count+1, len(seen))
	}
}
