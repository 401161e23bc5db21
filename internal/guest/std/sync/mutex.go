// Package sync stands in for Go's in a kernel, where a goroutine runs until it
// parks or yields. Each type behaves as Go documents.
package sync

import "github.com/cordon/cordon/internal/guest/rt"

// A Locker can be locked and unlocked.
type Locker interface {
	Lock()
	Unlock()
}

// A Mutex is a lock that passes to its waiters in order.
type Mutex struct {
	locked  bool
	waiting rt.Queue
}

// Lock takes m, and waits for it if it must.
func (m *Mutex) Lock() {
	if !m.TryLock() {
		m.waiting.Wait("sync.Mutex.Lock")
	}
}

// TryLock takes m if it is free.
func (m *Mutex) TryLock() bool {
	rt.Tick()
	free := !m.locked
	m.locked = true
	return free
}

// Unlock releases m.
func (m *Mutex) Unlock() {
	if !m.locked {
		rt.Fatal("sync: unlock of unlocked mutex")
	}
	m.locked = m.waiting.WakeOne()
}

// An RWMutex has one writer or any number of readers. A waiting writer holds
// back new readers, and waiting readers go before the next writer.
type RWMutex struct {
	writing          bool
	reading, wanting int // readers that hold it, and writers that wait
	readers, writers rt.Queue
}

// Lock takes rw for writing.
func (rw *RWMutex) Lock() {
	if !rw.TryLock() {
		rw.wanting++
		rw.writers.Wait("sync.RWMutex.Lock")
	}
}

// TryLock takes rw for writing if it is free.
func (rw *RWMutex) TryLock() bool {
	rt.Tick()
	if rw.writing || rw.reading > 0 {
		return false
	}
	rw.writing = true
	return true
}

// Unlock ends writing.
func (rw *RWMutex) Unlock() {
	if !rw.writing {
		rt.Fatal("sync: Unlock of unlocked RWMutex")
	}
	rw.writing, rw.reading = false, rw.readers.WakeAll()
	rw.admitWriter()
}

func (rw *RWMutex) admitWriter() {
	if rw.reading == 0 && rw.writers.WakeOne() {
		rw.writing = true
		rw.wanting--
	}
}

// RLock takes rw for reading.
func (rw *RWMutex) RLock() {
	if !rw.TryRLock() {
		rw.readers.Wait("sync.RWMutex.RLock")
	}
}

// TryRLock takes rw for reading if no writer holds or wants it.
func (rw *RWMutex) TryRLock() bool {
	rt.Tick()
	if rw.writing || rw.wanting > 0 {
		return false
	}
	rw.reading++
	return true
}

// RUnlock ends one reading.
func (rw *RWMutex) RUnlock() {
	if rw.reading == 0 {
		rt.Fatal("sync: RUnlock of unlocked RWMutex")
	}
	rw.reading--
	rw.admitWriter()
}

// RLocker returns a Locker that reads.
func (rw *RWMutex) RLocker() Locker { return (*rlocker)(rw) }

type rlocker RWMutex

func (r *rlocker) Lock()   { (*RWMutex)(r).RLock() }
func (r *rlocker) Unlock() { (*RWMutex)(r).RUnlock() }
