// Package plugin is the example's.
package plugin

import "time"

// Nap sleeps for eight hours, and tells the time.
func Nap() string {
	time.Sleep(8 * time.Hour)
	return time.Now().Format("2006-01-02 15:04")
}
