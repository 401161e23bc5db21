// Package plugin is the example's.
package plugin

import "log/slog"

// Check logs at two levels.
func Check(city string) {
	slog.Info("checking")
	slog.Warn("slow answer", "city", city)
}
