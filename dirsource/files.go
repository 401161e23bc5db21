package dirsource

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strings"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/bytesize"
	"github.com/cordon/cordon/internal/ir"
)

const (
	packageSuffix  = ".cordon"
	settingsSuffix = ".json"
	// termsSuffix does not end in settingsSuffix, so that no plugin's settings can be another's terms.
	termsSuffix = ".terms"
)

// list returns the names of the plugins in a directory.
func list(dir string) (map[string]bool, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	names := map[string]bool{}
	for _, entry := range entries {
		name, ok := strings.CutSuffix(entry.Name(), packageSuffix)
		if ok && !strings.HasPrefix(entry.Name(), ".") && !entry.IsDir() {
			names[name] = true
		}
	}
	return names, nil
}

// A stamp tells the versions of a file apart without reading them.
type stamp struct {
	// present is true of a link that leads nowhere too: that is a fault, and not an absence.
	present bool
	info    fs.FileInfo // nil if the file cannot be reached
}

func stampOf(path string) stamp {
	if info, err := os.Stat(path); err == nil {
		return stamp{true, info}
	}
	_, err := os.Lstat(path)
	return stamp{present: !errors.Is(err, fs.ErrNotExist)}
}

func (a stamp) equal(b stamp) bool {
	if a.info == nil || b.info == nil {
		return a == b
	}
	return os.SameFile(a.info, b.info) && a.info.Size() == b.info.Size() && a.info.ModTime().Equal(b.info.ModTime())
}

// A set is the stamps of one plugin's files.
type set struct{ pkg, settings, terms stamp }

// setOf takes the path of the files without their suffixes.
func setOf(stem string) set {
	return set{stampOf(stem + packageSuffix), stampOf(stem + settingsSuffix), stampOf(stem + termsSuffix)}
}

func (a set) equal(b set) bool {
	return a.pkg.equal(b.pkg) && a.settings.equal(b.settings) && a.terms.equal(b.terms)
}

// readTerms also returns the text.
func readTerms(path string) (*cordon.Terms, []byte, error) {
	text, err := read(path)
	if err != nil {
		return nil, nil, err
	}
	terms, err := cordon.ParseTerms(text)
	if err != nil {
		return salvage(text), text, fmt.Errorf("%s: %w", path, err)
	}
	return &terms, text, nil
}

var saysRequired = regexp.MustCompile(`(?i)"required"\s*:\s*"?true`)

// salvage returns where faulty terms seem to require their plugin, or nil, so that no chain goes on without it for a typo.
func salvage(text []byte) *cordon.Terms {
	if !saysRequired.Match(text) {
		return nil
	}
	var known struct{ Scopes []string }
	if json.Unmarshal(text, &known) != nil || len(known.Scopes) == 0 {
		return &cordon.Terms{Required: true, AllScopes: true}
	}
	return &cordon.Terms{Required: true, Scopes: known.Scopes}
}

// read refuses what could block or fill memory.
func read(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%w; if it is a link, restore its target or remove it", err)
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > ir.MaxPackageSize:
		return nil, fmt.Errorf("%s is larger than %s", path, bytesize.Format(ir.MaxPackageSize))
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	// One that grows meanwhile has another stamp, and so is not reported.
	return io.ReadAll(io.LimitReader(f, ir.MaxPackageSize))
}
