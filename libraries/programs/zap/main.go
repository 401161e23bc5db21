package main

import (
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"
)

func main() {
	config := zap.NewProductionConfig()
	config.OutputPaths, config.EncoderConfig.TimeKey, config.DisableStacktrace, config.DisableCaller = []string{"stdout"}, "", true, true
	log := zap.Must(config.Build()).Named("app").With(zap.Int("n", 1))
	log.Error("failed", zap.Error(errors.New("broken")), zap.Duration("after", time.Second), zap.Any("tags", map[string]bool{"a": true}))
	log.Sugar().Infow("done", "items", []string{"x"})
	config.OutputPaths = []string{"/no-such-directory/app.log"}
	fmt.Println(config.Build())
}
