// Package plugin does to files whatever a test asks.
package plugin

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"strconv"
	"strings"

	"github.com/cordon/cordon/kernel"
	"github.com/cordon/cordon/kernel/files"
)

// Run gives the result of each command, or its error's code, class and text.
func Run(ctx context.Context, mount string, commands []string) (results []string) {
	for _, command := range commands {
		words := append(strings.Split(command, " "), "")
		result, err := run(files.Mount(ctx, mount), words[0], words[1], words[2])
		if err != nil {
			result = "!" + kernel.Code(err)
			for name, class := range map[string]error{"Permission": fs.ErrPermission, "NotExist": fs.ErrNotExist, "Exist": fs.ErrExist, "Invalid": fs.ErrInvalid} {
				if errors.Is(err, class) {
					result += "/" + name
				}
			}
			result += " " + err.Error()
		}
		results = append(results, result)
	}
	return results
}

func run(m *files.FS, verb, name, arg string) (string, error) {
	switch verb {
	case "write":
		return "", m.WriteFile(name, []byte(arg))
	case "mkdir":
		return "", m.Mkdir(name)
	case "mkdirall":
		return "", m.MkdirAll(name)
	case "rename":
		return "", m.Rename(name, arg)
	case "remove":
		return "", m.Remove(name)
	case "removeall":
		return "", m.RemoveAll(name)
	case "read":
		data, err := fs.ReadFile(m, name)
		return string(data), err
	case "stat":
		i, err := fs.Stat(m, name)
		if err != nil {
			return "", err
		}
		return i.Name() + ":" + strconv.FormatInt(i.Size(), 10), nil
	case "glob":
		names, err := fs.Glob(m, name)
		return strings.Join(names, ","), err
	case "walk":
		var names []string
		err := fs.WalkDir(m, name, func(name string, _ fs.DirEntry, err error) error {
			names = append(names, name)
			return err
		})
		return strings.Join(names, ","), err
	}
	f, err := m.Open(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	switch verb {
	case "tail":
		if _, err := f.(io.Seeker).Seek(-3, io.SeekEnd); err != nil {
			return "", err
		}
	case "replace":
		if err := m.WriteFile(name, []byte(arg)); err != nil {
			return "", err
		}
	}
	data, err := io.ReadAll(f)
	return string(data), err
}
