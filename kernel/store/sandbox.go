//go:build cordon

package store

import (
	"context"
	"time"

	"github.com/cordon/cordon/internal/kv"
)

// A conn leads to the host, which knows whose data it is.
type conn struct{}

func connect(context.Context) conn { return conn{} }

func (conn) get(key string) ([]byte, bool, kv.Failure)       { return hostGet(key) }
func (conn) read(r kv.Range, most int) (kv.Page, kv.Failure) { return hostRead(r, most) }
func (conn) check(since uint64, reads []kv.Read) kv.Failure  { return hostCheck(since, reads) }
func (conn) commit(t kv.Transaction) (int64, kv.Failure)     { return hostCommit(t) }
func (conn) now() time.Time                                  { return time.Now() }

const extern = "the compiler replaces this body"

//cordon:extern cordon.store.get store.read HostStateRead,Allocates
func hostGet(key string) ([]byte, bool, kv.Failure) { panic(extern) }

//cordon:extern cordon.store.read store.read HostStateRead,Allocates
func hostRead(r kv.Range, most int) (kv.Page, kv.Failure) { panic(extern) }

//cordon:extern cordon.store.check store.read HostStateRead,Allocates
func hostCheck(since uint64, reads []kv.Read) kv.Failure { panic(extern) }

//cordon:extern cordon.store.commit store.write HostStateWrite,Allocates concurrent=cordon.store.submit
func hostCommit(t kv.Transaction) (int64, kv.Failure) { panic(extern) }
