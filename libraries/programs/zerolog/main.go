package main

import (
	"errors"
	"os"
	"time"

	"github.com/rs/zerolog"
)

func main() {
	zerolog.TimestampFunc = func() time.Time { return time.Unix(0, 0).UTC() }
	log := zerolog.New(os.Stdout).With().Timestamp().Str("app", "a").Logger()
	log.Error().Err(errors.New("broken")).Interface("tags", []int{1}).Fields(map[string]any{"n": 1.5}).Msg("failed")
	console := log.Output(zerolog.ConsoleWriter{Out: os.Stdout, NoColor: true})
	console.Info().Dur("after", time.Second).Msgf("%d left", 3)
}
