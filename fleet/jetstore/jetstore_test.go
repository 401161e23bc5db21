package jetstore

import (
	"fmt"
	"testing"

	"github.com/cordon/cordon/bindings/store"
	"github.com/cordon/cordon/bindings/store/storetest"
)

func TestConformance(t *testing.T) {
	for _, nodes := range []int{1, 3} {
		t.Run(fmt.Sprint(nodes, " nodes"), func(t *testing.T) {
			c := servers(t, nodes)
			storetest.Run(t, storetest.Subject{
				New: func(t *testing.T) store.Backend {
					db := openOn(t, connect(t, c.URL()), newStream())
					if got := streamOf(t, db).CachedInfo().Config.Replicas; got != nodes || db.link.alone() != (nodes == 1) {
						t.Errorf("the stream has %d replicas, and is alone: %t", got, db.link.alone())
					}
					return db
				},
				Reopen: func(t *testing.T, closed store.Backend) store.Backend {
					return openOn(t, connect(t, c.URL()), WithStream(closed.(*DB).link.stream))
				},
			})
		})
	}
}
