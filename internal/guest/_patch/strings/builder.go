package strings

func (b *Builder) copyCheck() {
	if b.addr != b {
		if b.addr != nil {
			panic("strings: illegal use of non-zero Builder copied by value")
		}
		b.addr = b
	}
}

// String copies: no instruction makes a string of bytes that could still change.
func (b *Builder) String() string { return string(b.buf) }
