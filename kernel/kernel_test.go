package kernel_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/cordon/cordon/kernel"
	"github.com/cordon/cordon/kernel/kerneltest"
)

//cordon:service
type Weather interface {
	//cordon:capability weather.current.read HostStateRead
	CurrentCelsius(city string) int
}

type always int

func (a always) CurrentCelsius(string) int { return int(a) }

func ExampleHost() {
	ctx := kerneltest.WithService[Weather](context.Background(), always(24)) // only outside the sandbox
	fmt.Println(kernel.Host[Weather](ctx).CurrentCelsius("Vienna"))
	// Output: 24
}

func ExampleError() {
	errClosed := &kernel.Error{Code: "zoo.closed"}
	err := fmt.Errorf("feeding: %w", &kernel.Error{Code: "zoo.closed", Message: "come back tomorrow"})
	fmt.Println(err)
	fmt.Println(kernel.Code(err), errors.Is(err, errClosed), errors.Is(err, &kernel.Error{Code: "zoo.full"}))
	// Output:
	// feeding: come back tomorrow
	// zoo.closed true false
}

func TestHostWithoutAService(t *testing.T) {
	defer func() {
		if text, _ := recover().(string); !strings.Contains(text, "kernel_test.Weather") || !strings.Contains(text, "WithService") {
			t.Errorf("panic: %q", text)
		}
	}()
	kernel.Host[Weather](t.Context())
}

func TestGoroutineID(t *testing.T) {
	id, other := kernel.GoroutineID(), make(chan int)
	go func() { other <- kernel.GoroutineID() }()
	if o := <-other; id <= 0 || o <= 0 || o == id || kernel.GoroutineID() != id {
		t.Errorf("ids %d and %d", id, o)
	}
}
