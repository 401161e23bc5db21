// Package standard uses the clock, random numbers, the log and files.
package standard

import (
	"context"
	"log"
	"math/rand/v2"
	"time"

	"github.com/cordon/cordon/kernel/files"
)

func Use(ctx context.Context) (slept time.Duration, year, dice int, text string, err error) {
	start := time.Now()
	time.Sleep(time.Hour)
	log.Print("awake")
	data := files.Mount(ctx, "data")
	if err := data.WriteFile("note", []byte("kept")); err != nil {
		return 0, 0, 0, "", err
	}
	note, err := data.ReadFile("note")
	return time.Since(start).Truncate(time.Hour), start.Year(), 1 + rand.IntN(6), string(note), err
}
