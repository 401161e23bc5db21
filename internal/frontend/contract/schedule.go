package contract

import (
	"go/types"
	"strings"
	_ "time/tzdata" // so that a build does not depend on the machine's zones

	"github.com/cordon/cordon/internal/calendar"
	"github.com/cordon/cordon/internal/guest"
	"github.com/cordon/cordon/internal/ir"
)

// readSchedule checks a function that repeats, and gives its schedule the form that hosts read.
func (r *reader) readSchedule(d *Duty) {
	if sig := Split(d.Object.(*types.Func)); len(sig.Params)+len(sig.Results) > 0 {
		r.Errorf(d.Pos, "the scheduled function %s has the wrong signature", d.Object.Name()).Fix("take at most a context, and return at most an error")
	}
	words := strings.Fields(strings.ReplaceAll(strings.Join(d.directive.args, " "), `"`, " "))
	if d.Role == ir.RoleCron {
		words = withZone(words)
	}
	d.When = strings.Join(words, " ")
	if _, err := calendar.Parse(d.Role == ir.RoleCron, d.When); err != nil {
		r.usage(d.directive, "the schedule of %s: %v", d.Object.Name(), err)
	} else if len(d.When) > ir.MaxWhen {
		r.Errorf(d.Pos, "the schedule of %s is longer than %d bytes", d.Object.Name(), ir.MaxWhen).Fix("use ranges and steps")
	}
}

// withZone puts the zone of a line of cron last. That may be written first, as crontabs have it, and is UTC if it is missing.
func withZone(words []string) []string {
	for i, word := range words {
		switch name, zone, _ := strings.Cut(word, "="); name {
		case "CRON_TZ", "TZ", "zone":
			return append(append(words[:i:i], words[i+1:]...), zone)
		}
	}
	if len(words) == 5 || len(words) == 1 {
		return append(words, "UTC")
	}
	return words
}

func (r *reader) readAlarm(d *Duty) {
	sig := Split(d.Object.(*types.Func))
	if len(sig.Params) != 1 || len(sig.Results) > 0 || types.TypeString(types.Unalias(sig.Params[0].Type()), nil) != guest.SDKPath+"/store.Alarm" {
		r.Errorf(d.Pos, "the alarm function %s has the wrong signature", d.Object.Name()).
			Fix("after any context, take one store.Alarm, and return at most an error")
	}
}
