package main

import (
	"path/filepath"
	"strings"

	"github.com/cordon/cordon/internal/apierr"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/sandbox"
	"github.com/cordon/cordon/yamlsettings"
)

// readSettings reads a file of YAML, which includes JSON. One that is named .json must be JSON.
func readSettings(path string) (*sandbox.Settings, error) {
	data, err := readJSON(path, diag.SettingsInvalid)
	if err != nil {
		return nil, err
	}
	if !strings.EqualFold(filepath.Ext(path), ".json") {
		if data, err = yamlsettings.ToJSON(path, data); err != nil {
			return nil, apierr.Inward(err)
		}
	}
	settings, err := sandbox.ParseSettings(data)
	for _, e := range details(err) {
		e.Pos = path
	}
	return settings, err
}
