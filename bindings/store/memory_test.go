package store_test

import (
	"testing"

	"github.com/cordon/cordon/bindings/store"
	"github.com/cordon/cordon/bindings/store/storetest"
)

func TestMemoryConforms(t *testing.T) {
	storetest.Run(t, storetest.Subject{New: func(*testing.T) store.Backend { return store.Memory() }})
}
