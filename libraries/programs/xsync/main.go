// Concurrent containers that keep their pointers as unsafe.Pointer.
package main

import (
	"errors"
	"fmt"
	"sync"

	"github.com/puzpuzpuz/xsync/v4"
	"go.uber.org/atomic"
)

func main() {
	m, count := xsync.NewMap[string, int](), atomic.NewInt64(0)
	var wg sync.WaitGroup
	for g := range 4 {
		wg.Go(func() {
			for i := range 300 {
				m.Store(fmt.Sprint(g, ".", i), i)
				count.Inc()
			}
		})
	}
	wg.Wait()
	m.Delete("0.0")
	fmt.Println(m.Load("3.299"))
	fmt.Println(m.Size(), count, atomic.NewString("s"), atomic.NewError(errors.New("e")).Load())
}
