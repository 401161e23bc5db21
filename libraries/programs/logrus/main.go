package main

import (
	"errors"
	"os"
	"time"

	"github.com/sirupsen/logrus"
)

func main() {
	log := logrus.New()
	log.SetOutput(os.Stdout)
	entry := log.WithTime(time.Unix(0, 0).UTC()).WithFields(logrus.Fields{"n": 1, "who": "a b"})
	entry.Debug("hidden")
	entry.Warnf("%d left", 3)
	log.SetFormatter(&logrus.JSONFormatter{})
	entry.WithError(errors.New("broken")).Error("failed")
}
