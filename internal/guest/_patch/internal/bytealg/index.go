package bytealg

import "github.com/cordon/cordon/internal/guest/rt"

// A search of more than long bytes is worth a call of the host, unless it ends within the first near.
const long, near = 256, 128

// MaxLen and MaxBruteForce send every search for a short needle to Index.
var MaxLen = rt.MaxNeedle

const MaxBruteForce = 1 << 62

// Cutover is how many false starts a search by IndexByte may make in n bytes, before Index is quicker.
func Cutover(n int) int { return 2 + n/16 }

func IndexByte(b []byte, c byte) int       { return findByte(b, c) }
func IndexByteString(s string, c byte) int { return findByte(s, c) }
func Index(a, b []byte) int                { return find(a, b) }
func IndexString(a, b string) int          { return find(a, b) }
func Count(b []byte, c byte) int           { return count(b, c) }
func CountString(s string, c byte) int     { return count(s, c) }

func findByte[S rt.Text](s S, c byte) int {
	if len(s) > long {
		return findByteFar(s, c)
	}
	return indexByte(s, c)
}

func findByteFar[S rt.Text](s S, c byte) int {
	if i := indexByte(s[:near], c); i >= 0 {
		return i
	}
	return indexBeyond(s, []byte{c})
}

// indexBeyond has the host look from near on.
func indexBeyond[S rt.Text](s S, needle []byte) int {
	i := rt.Index(needle, s[near:])
	if i < 0 {
		return -1
	}
	return near + i
}

func find[S rt.Text](s, needle S) int {
	if len(s) <= long {
		return index(s, needle)
	}
	if i := index(s[:near+len(needle)-1], needle); i >= 0 {
		return i
	}
	var room [rt.MaxNeedle]byte
	return indexBeyond(s, room[:copy(room[:], needle)])
}

// zeroBytes sets the high bit of each byte that is zero in w, and no other.
func zeroBytes(w uint64) uint64 { return ^(w&^highBits + (highBits - lowBits) | w) & highBits }

// index tries eight places at a time, by the needle's first and last bytes.
func index[S rt.Text](s, needle S) int {
	last, i := len(needle)-1, 0
	head, tail := needle[0], needle[last]
	for heads, tails := uint64(head)*lowBits, uint64(tail)*lowBits; i+last+8 <= len(s); i += 8 {
		for hits := zeroBytes((rt.Peek64(s, i) ^ heads) | (rt.Peek64(s, i+last) ^ tails)); hits != 0; hits &= hits - 1 {
			if at := i + rt.Ctz(hits)>>3; common(s[at:], needle) > last {
				return at
			}
		}
	}
	for ; i+last < len(s); i++ {
		if s[i] == head && s[i+last] == tail && common(s[i:], needle) > last {
			return i
		}
	}
	return -1
}

func count[S rt.Text](s S, c byte) int {
	if len(s) > long {
		return rt.Count([]byte{c}, s)
	}
	n, i := 0, 0
	for pattern := uint64(c) * lowBits; i+8 <= len(s); i += 8 {
		n += int(zeroBytes(rt.Peek64(s, i)^pattern) >> 7 * lowBits >> 56)
	}
	for ; i < len(s); i++ {
		if s[i] == c {
			n++
		}
	}
	return n
}
