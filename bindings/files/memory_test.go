package files

import (
	"errors"
	"fmt"
	"runtime"
	"testing"
)

func TestEmptiedDirectoriesHoldNoMemory(t *testing.T) {
	live := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	const dirs, files = 20, 4000
	s, before := newMemoryStore(), live()
	var err error
	for dir := range dirs {
		err = errors.Join(err, s.mkdir(fmt.Sprint(dir)))
		for i := range files {
			if name := fmt.Sprint(dir, "/", i); dir == 0 {
				err = errors.Join(err, s.write(name, nil))
			} else {
				err = errors.Join(err, s.rename(fmt.Sprint(dir-1, "/", i), name))
			}
		}
	}
	for i := range files {
		err = errors.Join(err, s.remove(fmt.Sprint(dirs-1, "/", i), false))
	}
	if held := live() - before; held > 1<<20 || err != nil {
		t.Errorf("%d empty directories hold %d bytes (error %v)", dirs, held, err)
	}
	runtime.KeepAlive(s)
}
