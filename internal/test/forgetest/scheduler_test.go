package forgetest

import (
	"testing"
	"time"

	"github.com/cordon/cordon"
)

func TestForgedSchedulers(t *testing.T) {
	kernel := func(role, call, step string) string {
		consts := "yes bool = const 1\nno bool = const 0\none = const 1\n"
		text := "func F() {\n" + consts + call + "\n}\n"
		if role != "" {
			text += "func S(step int, call int) {\n" + consts + step + "\n}\nexport S = S, role " + role + "\n"
		}
		return text
	}
	const fatal = cordon.ErrKernelFatal
	v := newVictim(t, anySymbol)
	v.policy = v.policy.WithWallTime(time.Second)
	v.try(t, []forgery{
		{"an alarm as a clock", kernel("scheduler", "alarm no one no", ""), fatal, "needs a binding with the effect Time"},
		{"background work without a scheduler", kernel("", "own yes", ""), fatal, "has background work within it"},
		{"background work within a concurrent call", kernel("concurrent", "own yes", ""), fatal, "has background work within it"},
		{"an ordinary call suspended", kernel("scheduler", "suspend one", ""), fatal, "cannot be suspended"},
		{"a call with no number", kernel("concurrent", "n = const 0\nsuspend n", ""), fatal, "cannot be suspended as call 0"},
		{"a call with two numbers", kernel("concurrent", "n = const 2\nsuspend one\nsuspend n", ""), fatal, "cannot be suspended as call 2"},
		{"a call suspended as it ends", kernel("concurrent", "", "suspend one"), fatal, "cannot be suspended"},
		{"an invented call", kernel("concurrent", "ready one", ""), fatal, "no suspended call 1"},
		{"a concurrent call that holds the instance", kernel("concurrent", "_ = await yes", ""), fatal, "may wait for the host"},
		{"a call that never rests", kernel("concurrent", "suspend one\nready one", "suspend one\nready one"), cordon.ErrLimitFuel, "the call used"},
		{"a call that is never resumed", kernel("concurrent", "suspend one", "n = const 1\nresumed = eq step n\nif resumed\nsuspend one\nend"), cordon.ErrLimitTime, "the call ran"},
		{"new budgets without a wait", kernel("scheduler", "loop\nown yes\nn = const 100000\n_ []uint8 = makeslice n n\nown no\n_ = await yes\nbr 0\nend", ""), cordon.ErrLimitFuel, "background work used"},
	})
}
