package rand

import "internal/chacha8rand"

func runtime_rand() uint64 { return chacha8rand.Shared() }

// Read finds the shared sources by their method. Naming their types would link
// the host's source to a generator that the plugin seeds.
func (r *Rand) Read(p []byte) (n int, err error) {
	if shared, ok := r.src.(interface {
		read([]byte, *int64, *int8) (int, error)
	}); ok {
		return shared.read(p, &r.readVal, &r.readPos)
	}
	return read(p, r.src, &r.readVal, &r.readPos)
}
