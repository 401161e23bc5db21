package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/jsondoc"
)

// A settingsSource says where one plugin's settings may be.
type settingsSource struct {
	name string
	// own is a file that is all the plugin's, and shared is one whose keys are the names of all. Either may be nil.
	own, shared *settingsFile
	names       []string
	// samples are the places at which it may have Traefik's manifest.
	samples []string
}

// A settingsFile is read once, however many plugins share it, until it is forgotten. So it may be a pipe.
type settingsFile struct {
	path   string
	parsed *jsondoc.Value
}

func (f *settingsFile) read() (*jsondoc.Value, error) {
	if f.parsed != nil {
		return f.parsed, nil
	}
	settings, err := readSettings(f.path)
	if err == nil {
		f.parsed, err = jsondoc.Read(settings.Text())
	}
	return f.parsed, err
}

// assignSettings gives each link its source, from the values of --settings.
func assignSettings(cmd *cobra.Command, links []*link, values []string) error {
	var names []string
	for _, l := range links {
		names = append(names, l.name)
	}
	var shared *settingsFile
	for _, value := range values {
		name, path, named := strings.Cut(value, "=")
		l := findLink(links, name)
		if !named || l == nil {
			if _, err := os.Stat(value); named && err != nil {
				return usage(cmd, "--settings %s: no plugin has the name %q", value, name).Fix("use one of %s", strings.Join(names, ", "))
			}
			l, path = links[0], value
		}
		switch file := (&settingsFile{path: path}); {
		case path == "":
			return usage(cmd, "--settings needs FILE or NAME=FILE, and not %q", value)
		case path != value || len(links) == 1:
			if l.source.own != nil {
				return usage(cmd, "--settings gives %s both %s and %s", l.name, l.source.own.path, path).Fix("keep one")
			}
			l.source.own = file
		case shared != nil:
			return usage(cmd, "--settings gives all the plugins both %s and %s", shared.path, path).Fix("give one plugin's as --settings NAME=FILE")
		default:
			shared = file
		}
	}
	for _, l := range links {
		l.source.name, l.source.names, l.source.shared = l.name, names, shared
		if info, err := os.Stat(l.target); err == nil && info.IsDir() && l.source.own == nil {
			l.source.samples = []string{filepath.Join(l.target, ".traefik.yml"), filepath.Join(l.target, ".traefik.yaml")}
		}
	}
	return nil
}

// files returns all that read may look at.
func (s settingsSource) files() []string {
	paths := slices.Clone(s.samples)
	for _, f := range []*settingsFile{s.own, s.shared} {
		if f != nil {
			paths = append(paths, f.path)
		}
	}
	return paths
}

// forget has the next read look at the files again.
func (s settingsSource) forget() {
	for _, f := range []*settingsFile{s.own, s.shared} {
		if f != nil {
			f.parsed = nil
		}
	}
}

// read returns the settings as JSON. If they are a manifest's testData, sample is that file.
func (s settingsSource) read() (settings []byte, sample string, err error) {
	if s.shared != nil {
		if settings, err = s.readShared(); settings != nil || err != nil {
			return settings, "", err
		}
	}
	if s.own != nil {
		doc, err := s.own.read()
		if err != nil {
			return nil, "", err
		}
		return doc.Text, "", nil
	}
	for _, path := range s.samples {
		if _, err := os.Stat(path); err != nil {
			continue
		}
		doc, err := (&settingsFile{path: path}).read()
		if err == nil {
			settings, err = settingsAt(doc, "testData", path)
		}
		if settings != nil || err != nil {
			return settings, path, err
		}
	}
	return []byte("{}"), "", nil
}

// readShared returns the plugin's part of the shared file, or nil.
func (s settingsSource) readShared() ([]byte, error) {
	doc, err := s.shared.read()
	if err != nil {
		return nil, err
	}
	for _, part := range doc.Parts {
		if !slices.Contains(s.names, part.Key) {
			return nil, diag.Errorf(diag.SettingsInvalid, "no plugin has the name %.60q", part.Key).At(s.shared.path).
				Fix("with several plugins, put each one's settings under its name: %s", strings.Join(s.names, ", "))
		}
	}
	settings, err := settingsAt(doc, s.name, s.shared.path)
	if settings != nil && s.own != nil {
		return nil, diag.Errorf(diag.SettingsInvalid, "%s has settings both here and in %s", s.name, s.own.path).At(s.shared.path).Fix("keep one")
	}
	return settings, err
}

// settingsAt returns the settings under a key of a file, or nil if it lacks the key.
func settingsAt(doc *jsondoc.Value, key, path string) ([]byte, error) {
	i := slices.IndexFunc(doc.Parts, func(part *jsondoc.Value) bool { return part.Key == key })
	switch {
	case i < 0:
		return nil, nil
	case doc.Parts[i].IsNull():
		return []byte("{}"), nil
	case !doc.Parts[i].IsObject():
		return nil, diag.Errorf(diag.SettingsInvalid, "%s must be an object, not %s", key, doc.Parts[i].Brief()).At(path).Fix("put each setting under it by name")
	}
	return doc.Parts[i].Text, nil
}
