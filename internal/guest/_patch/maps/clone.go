package maps

func Clone[M ~map[K]V, K comparable, V any](m M) M {
	if m == nil {
		return nil
	}
	twin := make(M, len(m))
	Copy(twin, m)
	return twin
}
