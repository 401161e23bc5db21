package exec

import (
	"cmp"
	"errors"
	"internal/stringslite"
	"os"
)

//cordon:absent
func lookPath(file string) (string, error) {
	if stringslite.IndexByte(file, '/') >= 0 {
		_, err := os.Stat(file)
		return "", &Error{file, err}
	}
	return "", &Error{file, ErrNotFound}
}

// Start always fails, and so leaves nothing to wait for or to copy.
func (c *Cmd) Start() error {
	if c.Path == "" && c.Err == nil {
		c.Err = errors.New("exec: no command")
	}
	if c.Err == nil && c.ctx != nil && c.ctx.Err() != nil {
		return c.ctx.Err()
	}
	_, err := os.StartProcess(c.Path, nil, new(os.ProcAttr))
	return cmp.Or(c.Err, err)
}

func (c *Cmd) Wait() error { return errors.New("exec: not started") }
