package kv

import (
	"strconv"
	"strings"
)

// Limits bound what a plugin stores. Sizes count the bytes of keys and values.
type Limits struct {
	Key, Value int64
	// Transaction bounds the bytes that one writes and the keys that it has read, and Operations their number.
	Transaction, Operations int64
	// Bytes and Keys are the quotas. An alarm counts as an entry.
	Bytes, Keys int64
}

// Defaults returns the limits of a grant with no parameters.
func Defaults() Limits {
	return Limits{Key: 1 << 10, Value: 1 << 20, Transaction: 4 << 20, Operations: 10_000, Bytes: 64 << 20, Keys: 100_000}
}

// Greatest returns what no grant can exceed. A plugin tests it first, since a host
// call whose arguments pass the policy's limit would cost it its instance.
func Greatest() Limits {
	return Limits{Key: 4 << 10, Value: 8 << 20, Transaction: 8 << 20, Operations: 50_000, Bytes: 1 << 60, Keys: 1 << 60}
}

func tooMuch(code, what string, n, most int64, remedy string) *Failure {
	return &Failure{code, what + " " + strconv.FormatInt(n, 10) + ", above the limit of " + strconv.FormatInt(most, 10) + "; " + remedy}
}

// CheckKey refuses a key or a name.
func (l Limits) CheckKey(key string) *Failure {
	if key == "" {
		return &Failure{Invalid, "the key is empty; use one byte at least"}
	}
	return l.CheckPrefix(key)
}

// CheckPrefix refuses the start of a key.
func (l Limits) CheckPrefix(key string) *Failure {
	if n := int64(len(key)); n > l.Key {
		return tooMuch(Limit, "the key's bytes are", n, l.Key, "shorten it, or have the host raise maxKey")
	}
	return nil
}

// CheckRange refuses a range. A listing goes on from, or just after, a key that may have been stored under other limits.
func (l Limits) CheckRange(r Range) *Failure {
	if !r.IsPoint() {
		l = Greatest()
	}
	return l.CheckPrefix(strings.TrimSuffix(r.From, "\x00"))
}

// CheckWrite refuses one write.
func (l Limits) CheckWrite(w Write) *Failure {
	if w.Op < OpPut || w.Op > OpCancel {
		return &Failure{Invalid, "the operation is unknown; build the plugin with the host's version of Cordon"}
	}
	if n := int64(len(w.Value)); n > l.Value {
		return tooMuch(Limit, "the value's bytes are", n, l.Value, "split it, or have the host raise maxValue")
	}
	return l.CheckKey(w.Key)
}

// Check refuses a transaction that is too large.
func (l Limits) Check(t Transaction) *Failure {
	if n := int64(len(t.Reads) + len(t.Writes)); n > l.Operations {
		return tooMuch(Limit, "the transaction's reads and writes are", n, l.Operations, "split it, or have the host raise maxOperations")
	}
	for _, w := range t.Writes {
		if f := l.CheckWrite(w); f != nil {
			return f
		}
	}
	n := t.Written()
	for _, r := range t.Reads {
		n += int64(len(r.Range.From)+len(r.Range.To)) / 2
	}
	if n > l.Transaction {
		return tooMuch(Limit, "the transaction's bytes are", n, l.Transaction, "split it, or have the host raise maxTransaction")
	}
	return nil
}

// Written returns the bytes of the writes.
func (t Transaction) Written() (n int64) {
	for _, w := range t.Writes {
		n += int64(len(w.Key) + len(w.Value))
	}
	return n
}

// checkQuota lets a space that is over a quota stay so, since it must be able to shrink.
func (l Limits) checkQuota(before, after Usage) *Failure {
	switch {
	case after.Keys > max(l.Keys, before.Keys):
		return tooMuch(Quota, "the store's keys would be", after.Keys, l.Keys, "delete some, or have the host raise quotaKeys")
	case after.Bytes > max(l.Bytes, before.Bytes):
		return tooMuch(Quota, "the store's bytes would be", after.Bytes, l.Bytes, "delete some, or have the host raise quotaBytes")
	}
	return nil
}
