// Package starter uses a setting only as it starts.
package starter

import "errors"

type Settings struct {
	Table string `json:"table"`
}

//cordon:settings
var Config = Settings{Table: "first"}

var opened string

//cordon:start
func Open() error {
	if opened = Config.Table; opened == "missing" {
		return errors.New("no such table")
	}
	return nil
}

func Which() string { return opened }
