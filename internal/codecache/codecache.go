// Package codecache keeps native code in a private directory, across restarts.
//
// wazero can read and write its code in a directory, but it checks only a part
// of what it reads, and one damaged file fails every later compile. So it never
// sees ours. Each compile gets a fresh directory, which holds a copy of the
// entry only if the whole of that has been authenticated.
package codecache

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	secretName  = "cordon.key"
	secretSize  = 32
	entrySuffix = ".code"
	tempPrefix  = "cordon-tmp-"
	// abandoned is the age at which a temporary file must have outlived its process.
	abandoned = time.Hour
)

// A Key names an entry.
type Key = [sha256.Size]byte

// A Dir is a directory of entries. Goroutines and processes may share one.
//
// An entry is a MAC, the path of wazero's file, a zero byte, and that file. The
// MAC covers the key too, and its secret never leaves the directory.
type Dir struct {
	path   string
	secret []byte
	room   int64
}

// Open creates the directory if need be, and refuses one that others can
// change. Its entries take about room bytes at most.
func Open(path string, room int64) (*Dir, error) {
	err := os.MkdirAll(path, 0o700)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err == nil {
		err = checkPrivate(path)
	}
	if err != nil {
		return nil, err
	}
	d := &Dir{path: path, room: room}
	return d, d.loadSecret()
}

// loadSecret replaces a secret that is missing, damaged or readable by others,
// and so disowns all entries. Processes that race to do so only lose entries.
func (d *Dir) loadSecret() error {
	name := filepath.Join(d.path, secretName)
	if info, err := os.Lstat(name); err == nil && info.Mode()&^0o600 == 0 {
		if d.secret, err = os.ReadFile(name); err == nil && len(d.secret) == secretSize {
			return nil
		}
	}
	d.secret = make([]byte, secretSize)
	_, _ = rand.Read(d.secret) // it never fails
	return d.write(name, d.secret)
}

// write replaces a file at once. It does not sync, since a torn file is only a miss.
func (d *Dir) write(name string, data []byte) error {
	f, err := os.CreateTemp(d.path, tempPrefix)
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(data)
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), name)
}

// Use calls compile with a directory for wazero, and keeps what that leaves
// there. It reports whether the code came from an earlier Use. If the disk
// fails or the directory is no longer private, compile gets the empty string
// instead: a cache never fails a load.
func (d *Dir) Use(key Key, compile func(dir string) error) (restored bool, err error) {
	stage, err := os.MkdirTemp(d.path, tempPrefix)
	if err != nil {
		return false, compile("")
	}
	defer os.RemoveAll(stage)
	// The directory may have been deleted since Open, and made again by someone else.
	if checkPrivate(d.path) != nil {
		return false, compile("")
	}
	entry := filepath.Join(d.path, hex.EncodeToString(key[:])+entrySuffix)
	old, err := d.restore(key, entry, stage)
	if err == nil {
		err = compile(stage)
	}
	if err != nil {
		_ = os.Remove(entry) // there may be none
		return false, compile("")
	}
	// wazero names its file by the module, its own version and the processor. So
	// if there is a new one, the entry was for other code.
	files, _ := fs.Glob(os.DirFS(stage), "*/*")
	if files = slices.DeleteFunc(files, func(name string) bool { return name == old }); len(files) == 0 {
		_ = os.Chtimes(entry, time.Time{}, time.Now()) // at worst it is evicted early
		return old != "", nil
	}
	if code, err := os.ReadFile(filepath.Join(stage, files[0])); err == nil {
		body := slices.Concat([]byte(files[0]), []byte{0}, code)
		if d.write(entry, append(d.sign(key, body), body...)) == nil {
			d.trim()
		}
	}
	return false, nil
}

func (d *Dir) sign(key Key, body []byte) []byte {
	mac := hmac.New(sha256.New, d.secret)
	mac.Write(key[:])
	mac.Write(body)
	return mac.Sum(nil)
}

// restore copies a good entry's file into stage, and returns its path there, or "" if there is none.
func (d *Dir) restore(key Key, entry, stage string) (string, error) {
	data, _ := os.ReadFile(entry) // what cannot be read fails the next check
	if len(data) < sha256.Size || !hmac.Equal(data[:sha256.Size], d.sign(key, data[sha256.Size:])) {
		return "", nil
	}
	name, code, _ := bytes.Cut(data[sha256.Size:], []byte{0})
	path := filepath.Join(stage, string(name))
	if err := os.Mkdir(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	return string(name), os.WriteFile(path, code, 0o600)
}

// trim removes what crashes left, and the least recently used entries that do not fit.
func (d *Dir) trim() {
	files, _ := os.ReadDir(d.path)
	var entries []fs.FileInfo
	for _, file := range files {
		switch info, err := file.Info(); {
		case err != nil:
		case strings.HasPrefix(file.Name(), tempPrefix) && time.Since(info.ModTime()) > abandoned:
			_ = os.RemoveAll(filepath.Join(d.path, file.Name()))
		case len(file.Name()) == 2*sha256.Size+len(entrySuffix) && strings.HasSuffix(file.Name(), entrySuffix):
			entries = append(entries, info)
		}
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var size int64
	for _, info := range entries {
		if size += info.Size(); size > d.room {
			_ = os.Remove(filepath.Join(d.path, info.Name()))
		}
	}
}
