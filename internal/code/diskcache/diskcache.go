// Package diskcache keeps native code in a private directory, across restarts.
//
// wazero can read and write its code in a directory, but it checks only a part
// of what it reads, and one damaged file fails every later compile. So it never
// sees ours. Each compile gets a fresh directory, which holds a copy of the
// entry only if the whole of that has been authenticated.
//
// A disk that is full or failing costs only the cache: it fails no load, and loses no entry.
package diskcache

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
	"sync"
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
	path string
	room int64
	// preparing keeps goroutines from each making a secret.
	preparing sync.Mutex
}

// Open creates the directory if need be, and refuses one that others can
// change. Its entries take about room bytes at most. If the disk has no space,
// Open succeeds, and each Use tries again.
func Open(path string, room int64) (*Dir, error) {
	path, err := resolve(path)
	if err != nil {
		return nil, err
	}
	d := &Dir{path: path, room: room}
	if _, err := d.prepare(); err != nil && !isDiskTrouble(err) {
		return nil, err
	}
	return d, nil
}

// resolve makes a path absolute and free of links. Its end need not exist.
func resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(path)
	if parent := filepath.Dir(path); errors.Is(err, fs.ErrNotExist) && parent != path {
		resolved, err = resolve(parent)
		resolved = filepath.Join(resolved, filepath.Base(path))
	}
	return resolved, err
}

// prepare makes the directory fit for use, and returns its secret. Since the last
// time, the directory may have been deleted, or made again by someone else.
func (d *Dir) prepare() (secret []byte, err error) {
	d.preparing.Lock()
	defer d.preparing.Unlock()
	if err := os.MkdirAll(d.path, 0o700); err != nil {
		return nil, err
	}
	if err := checkPrivate(d.path); err != nil {
		return nil, err
	}
	return d.loadSecret()
}

// loadSecret replaces a secret that is missing, damaged or readable by others,
// and so disowns all entries. Processes that race to do so only lose entries.
func (d *Dir) loadSecret() ([]byte, error) {
	name := filepath.Join(d.path, secretName)
	info, err := os.Lstat(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if err == nil && info.Mode()&^0o200 == 0o400 && info.Size() == secretSize {
		return os.ReadFile(name) // a failure may pass, and is no reason to disown anything
	}
	secret := make([]byte, secretSize)
	_, _ = rand.Read(secret) // it never fails
	return secret, d.write(name, secret)
}

// write replaces a file at once. It does not sync, since a torn file is only a miss.
func (d *Dir) write(name string, parts ...[]byte) error {
	f, err := os.CreateTemp(d.path, tempPrefix)
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	for _, part := range parts {
		if _, err = f.Write(part); err != nil {
			break
		}
	}
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), name)
}

// Use calls compile with a directory for wazero, and keeps what that leaves
// there. It reports whether the code came from an earlier Use. If the disk
// fails or the directory is no longer private, compile gets the empty string
// instead: a cache never fails a load. A call of compile that fails may be followed by another.
func (d *Dir) Use(key Key, compile func(dir string) error) (restored bool, err error) {
	secret, err := d.prepare()
	if err != nil {
		return false, compile("")
	}
	e := entry{d, key, secret}
	old := e.read()
	restored, err = e.stage(old, compile)
	if err != nil && old.name != "" && !isDiskTrouble(err) {
		// wazero may have refused the old code. New code takes its place only once that exists.
		restored, err = e.stage(file{}, compile)
	}
	if !restored {
		d.trim()
	}
	if err != nil {
		return false, compile("")
	}
	return restored, nil
}

// An entry is the place of one key's code.
type entry struct {
	dir    *Dir
	key    Key
	secret []byte
}

// A file is one of wazero's. The zero file is none.
type file struct {
	name string // within wazero's directory
	code []byte
}

func (e entry) path() string {
	return filepath.Join(e.dir.path, hex.EncodeToString(e.key[:])+entrySuffix)
}

func (e entry) sign(parts ...[]byte) []byte {
	mac := hmac.New(sha256.New, e.secret)
	mac.Write(e.key[:])
	for _, part := range parts {
		mac.Write(part)
	}
	return mac.Sum(nil)
}

// read returns the entry's file, if that is authentic.
func (e entry) read() file {
	data, _ := os.ReadFile(e.path()) // what cannot be read fails the next check
	if len(data) < sha256.Size || !hmac.Equal(data[:sha256.Size], e.sign(data[sha256.Size:])) {
		return file{}
	}
	name, code, _ := bytes.Cut(data[sha256.Size:], []byte{0})
	return file{string(name), code}
}

// stage calls compile with a fresh directory that holds the old file, and stores any new one.
func (e entry) stage(old file, compile func(dir string) error) (restored bool, err error) {
	stage, err := os.MkdirTemp(e.dir.path, tempPrefix)
	if err != nil {
		return false, err
	}
	defer os.RemoveAll(stage)
	if old.name != "" {
		path := filepath.Join(stage, old.name)
		if err := os.Mkdir(filepath.Dir(path), 0o700); err != nil {
			return false, err
		}
		if err := os.WriteFile(path, old.code, 0o600); err != nil {
			return false, err
		}
	}
	if err := compile(stage); err != nil {
		return false, err
	}
	// wazero names its file by the module, its own version and the processor. So
	// if there is a new one, the entry was for other code.
	names, _ := fs.Glob(os.DirFS(stage), "*/*")
	names = slices.DeleteFunc(names, func(name string) bool { return name == old.name })
	if len(names) == 0 {
		_ = os.Chtimes(e.path(), time.Time{}, time.Now()) // at worst it is evicted early
		return old.name != "", nil
	}
	if code, err := os.ReadFile(filepath.Join(stage, names[0])); err == nil {
		head := append([]byte(names[0]), 0)
		_ = e.dir.write(e.path(), e.sign(head, code), head, code) // at worst it is compiled again
	}
	return false, nil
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
		size += info.Size()
		if size > d.room {
			_ = os.Remove(filepath.Join(d.path, info.Name()))
		}
	}
}
