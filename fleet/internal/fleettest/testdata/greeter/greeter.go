// Package greeter needs no capability, and fails without a word.
package greeter

import "errors"

type Settings struct {
	Word string `json:"word"`
}

//cordon:settings
var Config = Settings{Word: "Hello"}

func Greet(name string) (string, error) {
	if Config.Word == "" {
		return "", errors.New("no word")
	}
	return Config.Word + ", " + name, nil
}
