package bindings_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/files"
)

// An operation on a file takes no context, so a caller who leaves must neither fail it nor renew its limits.
func TestFilesOutlastACallerWhoHangsUp(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	mounts, err := files.Open(files.Dir("data", dir))
	must(t, err)
	defer mounts.Close()

	ctx, hangUp := context.WithCancel(t.Context())
	var outcomes []cordon.Outcome
	sink := cordon.AuditFunc(func(_ context.Context, e cordon.AuditEvent) error {
		if e.Kind == cordon.KindBindingCall {
			outcomes = append(outcomes, e.Outcome)
			hangUp()
		}
		return nil
	})
	host, err := cordon.NewHost(cordon.WithBindings(mounts.Bindings()...), cordon.WithAuditSink(sink))
	must(t, err)
	defer host.Close()
	const allowed, tried = 20, 40
	g := files.Grant{Mounts: []string{"data"}, MaxWrite: allowed * 2}
	server, err := cordon.NewServer(host, filesPolicy(g, g))
	must(t, err)
	must(t, server.Install(t.Context(), "p", build(t, "files")))

	commands := []string{"stat .", "write count 10", "read count"}
	for i := 1; i < tried; i++ {
		commands = append(commands, fmt.Sprint("write count ", 10+i))
	}
	if _, err := server.Plugin("p").Call(ctx, "Run", "data", commands); !errors.Is(err, cordon.ErrCallCanceled) {
		t.Errorf("got %v, want %s", err, cordon.ErrCallCanceled)
	}
	must(t, server.Shutdown(t.Context()))

	succeeded := len(commands) - (tried - allowed)
	if len(outcomes) != len(commands) || slices.ContainsFunc(outcomes[:succeeded], func(o cordon.Outcome) bool { return o != cordon.OutcomeOK }) ||
		slices.Contains(outcomes[succeeded:], cordon.OutcomeOK) {
		t.Errorf("the outcomes are %v, want %d that are ok and then none", outcomes, succeeded)
	}
	if saved, err := os.ReadFile(filepath.Join(dir, "count")); err != nil || string(saved) != "29" {
		t.Errorf("saved %q (%v), want 29", saved, err)
	}
}
