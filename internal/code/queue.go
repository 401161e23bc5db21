package code

import (
	"context"
	"runtime"

	"github.com/cordon/cordon/internal/diag"
)

// A loadClass says how dear one step of a load is.
type loadClass int

const (
	lightLoad loadClass = iota
	usualLoad
	heavyLoad
	numLoadClasses
)

// classOfFile rates the steps that hold a package's IR, by the size of its file.
func classOfFile(bytes int) loadClass { return classify(bytes, 64<<10, 1<<20) }

// classOfWork rates compiling to native code. The bounds are about 0.5 s and 4 s.
func classOfWork(work int) loadClass { return classify(work, 1<<20, 8<<20) }

func classify(n, mostLight, mostUsual int) loadClass {
	switch {
	case n <= mostLight:
		return lightLoad
	case n <= mostUsual:
		return usualLoad
	}
	return heavyLoad
}

// A loadQueue bounds the steps that a host's loads run at once, and so their
// memory. Each class has its own places, so no load waits for a much dearer one.
type loadQueue [numLoadClasses]semaphore

func newLoadQueue() loadQueue {
	cores := runtime.GOMAXPROCS(0)
	return loadQueue{lightLoad: make(semaphore, cores), usualLoad: make(semaphore, cores), heavyLoad: make(semaphore, 1)}
}

// A semaphore has as many places as its capacity.
type semaphore chan struct{}

// acquire waits for a place, unless ctx ends first.
func (s semaphore) acquire(ctx context.Context) error {
	if ctx.Err() != nil {
		return diag.Canceled(ctx)
	}
	select {
	case s <- struct{}{}:
		return nil
	case <-ctx.Done():
		return diag.Canceled(ctx)
	}
}

func (s semaphore) release() { <-s }

// run does a step in a place. A step that fails once ctx has ended counts as canceled.
func (s semaphore) run(ctx context.Context, step func() error) error {
	if err := s.acquire(ctx); err != nil {
		return err
	}
	defer s.release()
	err := step()
	if err != nil && ctx.Err() != nil {
		return diag.Canceled(ctx)
	}
	return err
}
