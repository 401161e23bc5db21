package plugin

import "testing"

type always int

func (a always) CurrentCelsius(string) int { return int(a) }

// A plugin is a plain package, so its tests need no sandbox.
func TestScore(t *testing.T) {
	for celsius, want := range map[always]int{24: 0, 25: 1} {
		s := Scorer{Weather: celsius}
		if got := s.Score(t.Context(), "Vienna"); got != want {
			t.Errorf("at %d degrees the score is %d, want %d", celsius, got, want)
		}
	}
}
