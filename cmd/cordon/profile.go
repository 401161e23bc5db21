package main

import (
	"bytes"
	"time"

	"github.com/google/pprof/profile"
	"github.com/spf13/cobra"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/outfile"
)

// profileTimeout replaces the default of --timeout, since profiled code is slower.
const profileTimeout = time.Minute

// A profiler is the flag --profile. Call register, then start before loading the plugin, and finish after the run.
type profiler struct {
	path    string
	samples *engine.Profile // nil unless the flag was given
}

func (p *profiler) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&p.path, "profile", "", "write a pprof profile of the fuel to `FILE`")
}

// start returns the engine's options. others are the command's other files, which the profile must not replace.
func (p *profiler) start(cmd *cobra.Command, others ...string) (engine.Options, error) {
	if !cmd.Flags().Changed("profile") {
		return engine.Options{}, nil
	}
	if err := checkOutput(cmd, "profile", "fuel.pprof", others...); err != nil {
		return engine.Options{}, err
	}
	p.samples = new(engine.Profile)
	return engine.Options{Profile: p.samples}, nil
}

// finish writes the profile if any code ran. It returns the run's error, with its own after it.
func (p *profiler) finish(runErr error) error {
	if p.samples == nil {
		return runErr
	}
	out := pprofOf(p.samples)
	if len(out.Sample) == 0 && runErr != nil {
		return runErr
	}
	var data bytes.Buffer
	err := out.Write(&data)
	if err == nil {
		err = outfile.Write(p.path, data.Bytes())
	}
	if err == nil {
		return runErr
	}
	return thenFailed(runErr, fileError("write", p.path, err))
}

// pprofOf leaves out the time and the machine, so that equal runs give equal bytes.
func pprofOf(samples *engine.Profile) *profile.Profile {
	// The flags tell pprof that there is no executable to look for.
	mapping := &profile.Mapping{ID: 1, HasFunctions: true, HasFilenames: true, HasLineNumbers: true, HasInlineFrames: true}
	fuel := &profile.ValueType{Type: "fuel", Unit: "count"}
	out := &profile.Profile{SampleType: []*profile.ValueType{fuel}, PeriodType: fuel, Period: 1, Mapping: []*profile.Mapping{mapping}}
	functions, locations := map[profile.Function]*profile.Function{}, map[*engine.Place]*profile.Location{}
	function := func(line engine.Line) *profile.Function {
		// pprof prints names as they are.
		key := profile.Function{Name: diag.Escape(line.Function), Filename: diag.Escape(line.File), StartLine: int64(line.Start)}
		if functions[key] == nil {
			f := key
			f.ID = uint64(len(out.Function) + 1)
			functions[key], out.Function = &f, append(out.Function, &f)
		}
		return functions[key]
	}
	for stack, fuel := range samples.Samples() {
		sample := &profile.Sample{Value: []int64{fuel}, Location: make([]*profile.Location, len(stack))}
		for i, place := range stack {
			if locations[place] == nil {
				l := &profile.Location{ID: uint64(len(out.Location) + 1), Mapping: mapping}
				for _, line := range place.Lines {
					l.Line = append(l.Line, profile.Line{Function: function(line), Line: int64(line.Line)})
				}
				locations[place], out.Location = l, append(out.Location, l)
			}
			sample.Location[i] = locations[place]
		}
		out.Sample = append(out.Sample, sample)
	}
	return out
}
