package main

import (
	"bytes"
	"fmt"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/bytesize"
	"github.com/cordon/cordon/internal/outfile"
)

// recordingLimit is the most that run --record holds.
const recordingLimit = 256 << 20

// saveRecording writes the recording of an instance that has started. It holds all that crossed, so only its owner may read it.
func (a *app) saveRecording(r *cordon.Recording, path string) error {
	var data bytes.Buffer
	if _, err := r.WriteTo(&data); err != nil {
		return err
	}
	if r.Full() {
		a.warn(fmt.Errorf("%s reached its limit of %s, so the end of the run cannot be replayed", path, bytesize.Format(recordingLimit)))
	}
	if err := outfile.WritePrivate(path, data.Bytes()); err != nil {
		return fileError("write", path, err)
	}
	return nil
}
