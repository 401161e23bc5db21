package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"time"
	"unicode/utf8"

	"github.com/cordon/cordon/bindings/store"
	"github.com/cordon/cordon/internal/bytesize"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/jsondoc"
)

const (
	exportFormat  = 1
	maxExportSize = 2 << 30
)

// An export is a plugin's data as JSON.
type export struct {
	Format  int           `json:"format"`
	Entries []exportEntry `json:"entries"`
	Alarms  []exportAlarm `json:"alarms,omitempty"`
}

type exportEntry struct {
	Key     exportBytes `json:"key"`
	Value   exportBytes `json:"value"`
	Expires time.Time   `json:"expires,omitzero"`
}

type exportAlarm struct {
	Name exportBytes `json:"name"`
	Data exportBytes `json:"data,omitempty"`
	Due  time.Time   `json:"due"`
}

// exportBytes are a string if they are UTF-8, and otherwise {"base64": "..."}.
type exportBytes string

type encodedBytes struct {
	Base64 []byte `json:"base64"`
}

func (b exportBytes) MarshalJSON() ([]byte, error) {
	if !utf8.ValidString(string(b)) {
		return json.Marshal(encodedBytes{[]byte(b)})
	}
	var text bytes.Buffer
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	err := enc.Encode(string(b))
	return text.Bytes(), err
}

func (b *exportBytes) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		return json.Unmarshal(text, (*string)(b))
	}
	var encoded encodedBytes
	if err := jsondoc.DecodeStrictly(text, &encoded); err != nil || encoded.Base64 == nil {
		return errors.New(diag.Clip(string(text), 60) + ` is neither a string nor {"base64": "..."}`)
	}
	*b = exportBytes(encoded.Base64)
	return nil
}

func exportOf(d store.Data) export {
	x := export{Format: exportFormat, Entries: []exportEntry{}}
	for _, e := range d.Entries {
		x.Entries = append(x.Entries, exportEntry{exportBytes(e.Key), exportBytes(e.Value), e.Expires})
	}
	for _, a := range d.Alarms {
		x.Alarms = append(x.Alarms, exportAlarm{exportBytes(a.Name), exportBytes(a.Data), a.Due})
	}
	return x
}

// readExport reads a file, or for - standard input.
func readExport(path string) (d store.Data, err error) {
	f := os.Stdin
	if path != "-" {
		if f, err = os.Open(path); err != nil {
			return d, fileError("read", path, err)
		}
		defer f.Close()
	}
	text, err := io.ReadAll(io.LimitReader(f, maxExportSize+1))
	if err != nil {
		return d, fileError("read", path, err)
	}
	x, err := parseExport(text)
	if err != nil {
		return d, diag.Errorf(diag.CommandFile, "%v", err).At(path).Fix("give what 'cordon store export' prints")
	}
	for _, e := range x.Entries {
		d.Entries = append(d.Entries, store.Entry{Key: string(e.Key), Value: []byte(e.Value), Expires: e.Expires})
	}
	for _, a := range x.Alarms {
		d.Alarms = append(d.Alarms, store.Alarm{Name: string(a.Name), Data: []byte(a.Data), Due: a.Due})
	}
	return d, nil
}

func parseExport(text []byte) (x export, err error) {
	if len(text) > maxExportSize {
		return x, errors.New("it is larger than " + bytesize.Format(maxExportSize))
	}
	doc, err := jsondoc.Read(text)
	if err != nil {
		return x, err
	}
	if v := doc.Repeated(); v != nil {
		return x, errors.New(v.Path() + " is given twice")
	}
	err = jsondoc.DecodeStrictly(doc.Text, &x)
	switch {
	case x.Format > exportFormat:
		return x, errors.New("its format is of a later version of Cordon")
	case err == nil && (x.Format < 1 || x.Entries == nil):
		return x, errors.New(`it lacks "format": 1, or "entries"`)
	}
	return x, err
}
