package replay_test

import (
	"testing"

	"github.com/cordon/cordon"
)

// BenchmarkRecording makes a call with a string in and out, which calls a binding and prints a line.
func BenchmarkRecording(b *testing.B) {
	for name, limit := range map[string]int64{"off": 0, "on": roomy} {
		b.Run(name, func(b *testing.B) {
			type text struct{ s string }
			s := newSession(b, everything, limit)
			var lookup *cordon.Func[text, text]
			for n := 0; b.Loop(); n++ {
				// A recording that is full costs nothing.
				if n%10_000 == 0 {
					s.instance.Close()
					s.restart(limit)
					lookup = must(cordon.Lookup[text, text](s.instance, "Lookup"))(b)
				}
				if _, err := lookup.Call(b.Context(), text{"Vienna"}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
