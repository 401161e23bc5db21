package internal

import "strings"

// Host is the standard logger's writer. It takes each write as one record.
type Host struct{}

func (Host) Write(line []byte) (int, error) {
	const levelInfo = 0
	Write(levelInfo, strings.TrimSuffix(string(line), "\n"), nil)
	return len(line), nil
}

// An Attr is a slog.Attr as it crosses to the host.
type Attr struct {
	Key   string
	Kind  int
	Bits  uint64
	Text  string
	Group []Attr
}

// Write sends a record to the host's logger.
//
//cordon:extern cordon.log.write log.write HostStateWrite
func Write(level int, message string, attrs []Attr)

// LowestLevel returns the grant's, which never changes.
//
//cordon:extern cordon.log.level log.write HostStateWrite
func LowestLevel() int
