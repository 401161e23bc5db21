package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/record"
	"github.com/cordon/cordon/internal/replay"
)

func (a *app) replayCommand() *cobra.Command {
	var (
		timeout       time.Duration
		trace, asJSON bool
		profile       profiler
	)
	cmd := &cobra.Command{
		Use:   "replay [flags] RECORDING [TARGET]",
		Short: "Repeat a recorded instance's calls, with no host",
		Long: `Replay runs the package in a recording on the arguments and replies that were
recorded, to the same results, fuel and stack trace. It prints a line for each
call, and ends as the last one did.

With TARGET it runs that build instead, which may have a fix or more printing,
and says where an outcome differs from the recorded one.`,
		Example: `  cordon replay crash.recording
  cordon replay --trace crash.recording
  cordon replay crash.recording ./plugin`,
		Args: operands(1, 2),
	}
	cmd.Flags().BoolVar(&trace, "trace", false, "also print each call of a binding, and its reply")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a line of JSON for each call")
	cmd.Flags().DurationVar(&timeout, "timeout", time.Minute, "the wall time of each call")
	profile.register(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if timeout <= 0 {
			return usage(cmd, "--timeout must be more than 0")
		}
		engineOptions, err := profile.start(cmd, args...)
		if err != nil {
			return err
		}
		file, err := openRecording(args[0])
		if err != nil {
			return err
		}
		if theirs := file.Header.Cordon; theirs != "" && theirs != record.ModuleVersion() {
			a.warn(fmt.Errorf("the host had Cordon %.80s, and fuel may differ under this version", theirs))
		}
		opts := replay.Options{Engine: engineOptions, Timeout: timeout}
		if len(args) == 2 {
			if opts.Package, err = a.obtain(cmd.Context(), args[1], "*"); err != nil {
				return err
			}
		}
		if asJSON {
			a.replayAsJSON(&opts)
		} else {
			a.replayAsText(&opts)
		}
		if !trace {
			opts.Trace = nil
		}
		return profile.finish(replay.Run(cmd.Context(), file, opts))
	}
	return cmd
}

func openRecording(path string) (*record.Reader, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fileError("read", path, err)
	}
	return record.Open(data)
}

// replayAsText prints calls among what the plugin prints.
func (a *app) replayAsText(opts *replay.Options) {
	out := &lineWriter{w: a.stdout}
	// What a replayed plugin prints may come from anyone who called its host.
	opts.Stdout, opts.Stderr = escaper{out}, escaper{a.stderr}
	opts.Trace = func(c replay.HostCall) {
		text := fmt.Sprintf("  %s(%s)", c.Binding, replay.Spell(c.Args))
		if c.Err != nil {
			text += " failed: " + c.Err.Code + ": " + c.Err.Message
		} else if len(c.Results) > 0 {
			text += " = " + replay.Spell(c.Results)
		}
		out.line(diag.Escape(text))
	}
	opts.Report = func(c *replay.Call) error {
		text := fmt.Sprintf("call %d: %s(%s)", c.Number, c.Export, replay.Spell(c.Args))
		if c.Number == 0 {
			text = map[string]string{"init": "initialization", "background": "background work"}[c.Export]
		}
		if c.Failed() {
			text += " failed: " + string(c.Err.Code) + ": " + c.Err.Message
		} else if len(c.Results) > 0 {
			text += " = " + replay.Spell(c.Results)
		}
		text += fmt.Sprintf(" [fuel %d", c.Fuel)
		if c.Fuel != c.RecordedFuel {
			text += fmt.Sprintf(", recorded %d", c.RecordedFuel)
		}
		out.line(diag.Escape(text + "]"))
		if c.Difference != "" {
			out.line(diag.Escape("  differs: the recording has " + c.Difference))
		}
		return nil
	}
}

// A replayedCall is a line of replay --json.
type replayedCall struct {
	Number       int               `json:"number"`
	Export       string            `json:"export"`
	Args         []json.RawMessage `json:"args,omitempty"`
	Results      []json.RawMessage `json:"results,omitempty"`
	Error        *replayedError    `json:"error,omitempty"`
	Fuel         int64             `json:"fuel"`
	RecordedFuel int64             `json:"recordedFuel"`
	Difference   string            `json:"difference,omitempty"`
	Stdout       string            `json:"stdout,omitempty"`
	Stderr       string            `json:"stderr,omitempty"`
	HostCalls    []tracedCall      `json:"hostCalls,omitempty"`
}

type tracedCall struct {
	Binding string            `json:"binding"`
	Args    []json.RawMessage `json:"args,omitempty"`
	Results []json.RawMessage `json:"results,omitempty"`
	Error   *replayedError    `json:"error,omitempty"`
}

type replayedError struct {
	Code      string `json:"code"`
	Message   string `json:"message"`
	Traceback string `json:"traceback,omitempty"`
}

func (a *app) replayAsJSON(opts *replay.Options) {
	var stdout, stderr strings.Builder
	var traced []tracedCall
	opts.Stdout, opts.Stderr = &stdout, &stderr
	opts.Trace = func(c replay.HostCall) {
		call := tracedCall{Binding: c.Binding, Args: c.Args, Results: c.Results}
		if c.Err != nil {
			call.Error = &replayedError{Code: c.Err.Code, Message: c.Err.Message}
		}
		traced = append(traced, call)
	}
	opts.Report = func(c *replay.Call) error {
		line := replayedCall{
			Number: c.Number, Export: c.Export, Args: c.Args, Results: c.Results, Fuel: c.Fuel, RecordedFuel: c.RecordedFuel,
			Difference: c.Difference, Stdout: stdout.String(), Stderr: stderr.String(), HostCalls: traced,
		}
		if c.Failed() {
			line.Error = &replayedError{string(c.Err.Code), c.Err.Message, c.Err.Traceback()}
		}
		stdout.Reset()
		stderr.Reset()
		traced = nil
		return a.printJSON(line, "")
	}
}
