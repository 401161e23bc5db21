package gcm

import (
	"crypto/internal/fips140/aes"
	"crypto/internal/fips140/subtle"
	"crypto/internal/fips140deps/byteorder"

	"github.com/cordon/cordon/internal/guest/rt"
)

// hostTakes reports whether the host can do a message at once. Any other is done in pieces.
func (g *GCM) hostTakes(sealed, nonce, data []byte) bool {
	return g.tagSize == gcmTagSize && max(len(sealed), len(nonce), len(data)) <= rt.MaxCipher
}

func seal(out []byte, g *GCM, nonce, plaintext, data []byte) {
	key := aes.Key(&g.cipher)
	if g.hostTakes(out, nonce, data) {
		rt.AESGCM(out, plaintext, key, nonce, data)
		return
	}
	m := newMessage(key, nonce)
	m.crypt(out, plaintext)
	tag := m.tag(data, out[:len(plaintext)])
	copy(out[len(plaintext):], tag[:])
}

func open(out []byte, g *GCM, nonce, sealed, data []byte) error {
	key := aes.Key(&g.cipher)
	if g.hostTakes(sealed, nonce, data) {
		if !rt.AESGCM(out, sealed, key, nonce, data) {
			return errOpen
		}
		return nil
	}
	m := newMessage(key, nonce)
	tag := m.tag(data, sealed[:len(out)])
	if subtle.ConstantTimeCompare(tag[:g.tagSize], sealed[len(out):]) == 0 {
		return errOpen
	}
	m.crypt(out, sealed[:len(out)])
	return nil
}

// A message is one use of a nonce.
type message struct {
	hasher
	// first is the counter whose block masks the tag.
	first [gcmBlockSize]byte
}

func newMessage(key, nonce []byte) message {
	m := message{hasher: newHasher(key)}
	if len(nonce) == gcmStandardNonceSize {
		copy(m.first[:], nonce)
		m.first[gcmBlockSize-1] = 1
	} else {
		m.first = m.sum(nil, nonce)
	}
	return m
}

// crypt applies the key stream. Only the last 32 bits of GCM's counter count, so a piece ends where they wrap.
func (m *message) crypt(out, in []byte) {
	counter := m.first
	for next := byteorder.BEUint32(counter[12:]) + 1; len(in) > 0; {
		byteorder.BEPutUint32(counter[12:], next)
		n := min(len(in), rt.MaxCipher, (1<<32-int(next))*gcmBlockSize)
		rt.AESCTR(out[:n], in[:n], m.key, counter[:])
		out, in, next = out[n:], in[n:], next+uint32(n/gcmBlockSize)
	}
}

func (m *message) tag(data, ciphertext []byte) [gcmTagSize]byte {
	tag := m.sum(data, ciphertext)
	rt.AESCTR(tag[:], tag[:], m.key, m.first[:])
	return tag
}
