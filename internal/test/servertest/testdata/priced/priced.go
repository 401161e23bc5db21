package priced

import "github.com/cordon/cordon/internal/test/servertest/priced"

//cordon:settings
var Config = priced.Defaults()

func Describe() string { return Config.Describe() }
