package plugin

import "errors"

//cordon:absent
func open(string) (*Plugin, error) { return nil, errors.New("plugin: not implemented") }
