package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"reflect"

	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/marshal"
	"github.com/cordon/cordon/internal/policy"
)

const writingEffects = ir.FileWrite | ir.HostStateWrite

// A Binding describes a function of the host's. The public one describes the fields of these types.
type Binding struct {
	ID, Version, Capability string
	Effects                 ir.Effects
	Cost                    Cost
	Audit                   AuditLevel
	Resource                string
	Safety                  Safety
	Async                   bool
	Validate                any
	// Func is a Go function, a [DirectFunc], an [AskFunc] or a [RawFunc].
	Func any
}

// A Cost is the fuel that a call of a binding takes.
type Cost struct{ Fixed, PerByteIn, PerByteOut, MaxCalls int64 }

// An AuditLevel says which events a binding's calls leave.
type AuditLevel int

// The audit levels.
const (
	AuditNone AuditLevel = iota
	AuditSummary
	AuditCalls
	AuditResources
)

// Safety classifies what a binding can do to the world.
type Safety int

// The safety classes.
const (
	Pure Safety = 1 + iota
	ReadOnly
	SideEffecting
	Dangerous
)

// A RawFunc is a binding's function that works on the instance's memory itself,
// and so suits any signature and any parameters of a grant. It serves the
// command's stubs and tests. The registry, the rules and the policy apply as ever.
type RawFunc engine.Extern

func (b *Binding) isRaw() bool {
	_, raw := b.Func.(RawFunc)
	return raw
}

// Signature returns the types that a plugin sees of a binding's Func, or nil if that is not valid.
func Signature(f any) (params, results []reflect.Type) {
	fn, err := newFunction(f)
	if err != nil {
		return nil, nil
	}
	for _, f := range fn.params {
		params = append(params, f.Type)
	}
	for _, f := range fn.results {
		results = append(results, f.Type)
	}
	if fn.hasError {
		results = append(results, errorType)
	}
	return params, results
}

// A binding is a Binding that has been checked.
type binding struct {
	Binding
	major, minor uint32
	fn           *function
	resource     resourceTemplate
	service      string // the id of that which a plugin provides it for, or empty if it is the host's
}

var versionSyntax = regexp.MustCompile(`^v?(\d{1,9})\.(\d{1,9})(\.\d+([-+][\w.+-]+)?)?$`)

// prepare checks the descriptor, and takes it apart.
func (b *binding) prepare() (err error) {
	b.Version = cmp.Or(b.Version, "1.0.0")
	version := versionSyntax.FindStringSubmatch(b.Version)
	switch {
	case !policy.IsDottedName(b.ID):
		return errors.New("its ID must be a name such as host.weather.currentCelsius")
	case version == nil:
		return fmt.Errorf("its Version %q is not a semantic version such as 1.2.0", b.Version)
	case b.Capability != "" && !policy.IsDottedName(b.Capability):
		return fmt.Errorf("its Capability %q is not a dotted name such as weather.current.read", b.Capability)
	case min(b.Cost.Fixed, b.Cost.PerByteIn, b.Cost.PerByteOut, b.Cost.MaxCalls) < 0:
		return errors.New("its Cost is negative")
	case b.Effects&^ir.AllEffects != 0, b.Audit < AuditNone, b.Audit > AuditResources, b.Safety < 0, b.Safety > Dangerous:
		return errors.New("its Effects, Audit or Safety is not one of the declared constants")
	}
	major, _ := strconv.Atoi(version[1])
	minor, _ := strconv.Atoi(version[2])
	b.major, b.minor = uint32(major), uint32(minor)
	if b.fn, err = newFunction(b.Func); err != nil {
		return err
	}
	if b.resource, err = parseResource(b.Resource, b.fn.params); err != nil {
		return fmt.Errorf("its Resource %q %w", b.Resource, err)
	}
	b.Safety = cmp.Or(b.Safety, inferSafety(b.Effects))
	return cmp.Or(b.checkCoherence(), b.checkValidator())
}

func inferSafety(e ir.Effects) Safety {
	switch {
	case e&(writingEffects|ir.Network) != 0:
		return SideEffecting
	case e&^policy.InsideEffects != 0:
		return ReadOnly
	default:
		return Pure
	}
}

// checkCoherence refuses a descriptor whose fields contradict each other.
func (b *binding) checkCoherence() error {
	outside := b.Effects &^ policy.InsideEffects
	switch {
	case outside != 0 && b.Capability == "":
		return fmt.Errorf("it has the effect %s but no Capability; name one for policies to grant", outside)
	case outside != 0 && b.Audit == AuditNone:
		return fmt.Errorf("it has the effect %s but no Audit; set AuditSummary, AuditCalls or AuditResources", outside)
	case outside != 0 && b.Safety == Pure:
		return fmt.Errorf("it has the effect %s, so its Safety cannot be Pure", outside)
	case outside == 0 && b.Safety != Pure:
		return errors.New("its Safety is not Pure, but its Effects name nothing outside the plugin; declare what it does")
	case b.Effects&writingEffects != 0 && b.Safety == ReadOnly:
		return fmt.Errorf("it has the effect %s, so its Safety cannot be ReadOnly", b.Effects&writingEffects)
	case b.Resource != "" && b.Audit == AuditNone, strings.Contains(b.Resource, "{") && b.Audit == AuditSummary:
		return errors.New("it has a Resource that no event would record; set Audit to AuditResources")
	case b.Validate != nil && b.Capability == "":
		return errors.New("it has Validate but no Capability, so it has no grant to validate")
	}
	for i, f := range b.fn.results {
		if marshal.Allocates(f.Type) && b.Effects&ir.Allocates == 0 {
			return fmt.Errorf("result %d has type %s, which allocates; add Allocates to its Effects", i+1, f.Type)
		}
	}
	return nil
}

func (b *binding) checkValidator() error {
	if b.Validate == nil {
		return nil
	}
	t := reflect.TypeOf(b.Validate)
	if t.Kind() != reflect.Func || t.NumIn() != 1 || t.IsVariadic() || t.NumOut() != 1 || t.Out(0) != errorType ||
		reflect.ValueOf(b.Validate).IsNil() {
		return fmt.Errorf("its Validate is a %s; it must be a func(P) error, where P holds the grant's parameters", t)
	}
	return nil
}
