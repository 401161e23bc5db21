package bytealg

import "github.com/cordon/cordon/internal/guest/rt"

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// MakeNoZero has the spare capacity that append would give.
func MakeNoZero(n int) []byte { return make([]byte, n, (n+7)&^7) }

// indexByte looks at eight bytes at a time.
func indexByte[S rt.Text](s S, c byte) int {
	i := 0
	for pattern := uint64(c) * lowBits; i+8 <= len(s); i += 8 {
		w := rt.Peek64(s, i) ^ pattern
		if zeros := (w - lowBits) &^ w & highBits; zeros != 0 {
			return i + rt.Ctz(zeros)>>3
		}
	}
	for ; i < len(s); i++ {
		if s[i] == c {
			return i
		}
	}
	return -1
}

func Equal(a, b []byte) bool        { return len(a) == len(b) && common(a, b) == len(a) }
func Compare(a, b []byte) int       { return compare(a, b) }
func CompareString(a, b string) int { return compare(a, b) }

func compare[S rt.Text](a, b S) int {
	order := len(a) - len(b)
	if i := common(a, b); i < min(len(a), len(b)) {
		order = int(a[i]) - int(b[i])
	}
	return max(-1, min(order, 1))
}

// common returns the length of the prefix that a and b share.
func common[S rt.Text](a, b S) int {
	i, n := 0, min(len(a), len(b))
	for ; i+8 <= n; i += 8 {
		if diff := rt.Peek64(a, i) ^ rt.Peek64(b, i); diff != 0 {
			return i + rt.Ctz(diff)>>3
		}
	}
	for i < n && a[i] == b[i] {
		i++
	}
	return i
}
