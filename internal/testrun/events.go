package testrun

import (
	"bytes"
	"strings"
	"sync"
	"time"
	"unicode/utf8"
)

// maxOutput bounds the text of one event, as go test does, for readers that bound a line.
const maxOutput = 1024

// An Event is a line of go test -json. The fields are those of go doc cmd/test2json and go help buildjson.
type Event struct {
	Time        time.Time `json:",omitzero"`
	ImportPath  string    `json:",omitempty"`
	Action      string
	Package     string   `json:",omitempty"`
	Test        string   `json:",omitempty"`
	Elapsed     *float64 `json:",omitempty"`
	Output      string   `json:",omitempty"`
	FailedBuild string   `json:",omitempty"`
	Key, Value  string   `json:",omitempty"`
}

// Events makes those of go test -json, for one package after another.
//
// They come from the harness's reports, and not from reading text as cmd/test2json does.
// So whatever is written, by a test or about one, can only be output.
type Events struct {
	emit func(Event)

	mu        sync.Mutex // a console that stalled may write late
	pkg, test string     // what output belongs to
	started   time.Time
	line      []byte // unfinished
	verdict   *Event // of test, held back since its output may go on
}

// NewEvents returns events that go to a function, one at a time.
func NewEvents(emit func(Event)) *Events { return &Events{emit: emit} }

// BuildFailed reports why the package that has an id in go list cannot be built.
func (e *Events) BuildFailed(id, text string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for line := range strings.Lines("# " + id + "\n" + text) {
		e.emit(Event{ImportPath: id, Action: "build-output", Output: line})
	}
	e.emit(Event{ImportPath: id, Action: "build-fail"})
}

// Start begins a package.
func (e *Events) Start(pkg string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.settle()
	e.pkg, e.test, e.started = pkg, "", time.Now()
	e.send(Event{Action: "start"})
}

// End ends a package with a last line, and then the action pass, fail or skip.
// failedBuild is the id that BuildFailed was given, or empty.
func (e *Events) End(line, action, failedBuild string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.settle()
	e.test = ""
	e.send(Event{Action: "output", Output: line})
	e.send(Event{Action: action, Elapsed: seconds(time.Since(e.started), time.Millisecond), FailedBuild: failedBuild})
}

// Refuse reports a test that could not be built, as one that failed with some text.
func (e *Events) Refuse(name, text string) {
	s, t := transcript{out: e, verbose: true, events: e}, &test{name: name, since: time.Now()}
	s.announce(t, "RUN", "")
	s.write(t, text)
	s.end(t, "FAIL")
}

// Write adds output, which becomes an event for each line.
func (e *Events) Write(p []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for part := range bytes.Lines(p) {
		e.line = append(e.line, part...)
		for len(e.line) > maxOutput {
			n := maxOutput
			for n > maxOutput-utf8.UTFMax+1 && !utf8.RuneStart(e.line[n]) {
				n--
			}
			e.flush(n)
		}
		if part[len(part)-1] == '\n' {
			e.flush(len(e.line))
		}
	}
	return len(p), nil
}

// turnTo gives later output to a test, or to the package if the name is empty.
func (e *Events) turnTo(name string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if name != e.test || e.verdict != nil {
		e.settle()
		e.test = name
	}
}

// announce sends a test's event with the line that tells of it. A pause follows its line, and a verdict all its test's output.
func (e *Events) announce(event Event, line string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.settle()
	e.test = event.Test
	output := Event{Action: "output", Output: line}
	switch event.Action {
	case "pass", "fail", "skip":
		e.send(output)
		e.verdict = &event
	case "pause":
		e.send(output)
		e.send(event)
	default:
		e.send(event)
		e.send(output)
	}
}

// settle sends what was held back.
func (e *Events) settle() {
	e.flush(len(e.line))
	if e.verdict != nil {
		e.send(*e.verdict)
		e.verdict = nil
	}
}

// flush sends the first n bytes of the line.
func (e *Events) flush(n int) {
	if n > 0 {
		e.send(Event{Action: "output", Output: string(e.line[:n])})
		e.line = e.line[n:]
	}
}

func (e *Events) send(event Event) {
	event.Time, event.Package, event.Test = time.Now(), e.pkg, e.test
	e.emit(event)
}

func seconds(d, unit time.Duration) *float64 {
	// Division gives the float that is nearest to the decimal, which d.Seconds may not.
	return new(float64(d.Round(unit)) / float64(time.Second))
}
