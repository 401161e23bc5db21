package cordon

import (
	"context"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/marshal"
)

// Configure replaces a plugin's settings with a JSON object. What that leaves out
// has its default. It is first tried on a scratch instance, and if it is
// [ErrSettingsInvalid] nothing changes. Every call that starts afterward sees
// all of it, and no call sees its settings change. State is kept.
func (s *Server) Configure(ctx context.Context, name string, settings []byte) error {
	value, err := parseSettings(settings)
	if err != nil {
		return err
	}
	c, err := s.beginChange(ctx, name, false)
	if err != nil {
		return err
	}
	defer c.end()
	v := c.old
	if v == nil {
		return errNotInstalled(name)
	}
	err = v.tenant.chore(c.ctx, "(settings)", func(ctx context.Context, report *CallReport) error {
		w, err := v.newWorker(ctx, value, report)
		if err == nil {
			v.discard(w)
		}
		return err
	})
	if err != nil {
		return c.explain(err)
	}
	v.settings.Store(value)
	c.announce(NoticeConfigured, v.tenant, nil)
	return nil
}

// configure gives settings to a worker.
func (v *version) configure(ctx context.Context, w *worker, value *settingsValue, used *Usage) error {
	if _, ok := v.roles[ir.RoleSettings]; !ok && !value.empty {
		return diag.Errorf(ErrSettingsInvalid, "plugin %s has no settings", v.tenant.name).Fix("give it {}")
	}
	err := v.perform(ctx, w, ir.RoleSettings, value.parsed, used)
	switch {
	case err == nil:
		w.settings = value
	case CodeOf(err) == ErrCallArgument:
		return causedBy(recode(err, ErrSettingsInvalid, "plugin "+v.tenant.name+": "), nil)
	case CodeOf(err) == ErrKernelError:
		return recode(err, ErrSettingsInvalid, "plugin "+v.tenant.name+" rejects its settings: ")
	case !isOutside(ctx, err):
		return recode(err, ErrSettingsInvalid, "plugin "+v.tenant.name+" failed on its settings: "+string(CodeOf(err))+": ")
	}
	return err
}

// perform runs the export that has a role, if there is one, under the policy's budget.
func (v *version) perform(ctx context.Context, w *worker, role ir.Role, arg any, used *Usage) (err error) {
	export, ok := v.roles[role]
	if !ok {
		return nil
	}
	c := v.plugin.code
	x := &roleCall{dynamicCall{Dynamic: marshal.NewDynamic(c.kernel, c.layouts), plugin: v.plugin, export: export}, arg}
	x.Strict, x.sig = true, c.kernel.Under(c.kernel.Funcs[c.kernel.Exports[export].Func].Sig)
	if _, x.failure, err = x.Results(x.sig.Results); err != nil {
		return diag.Errorf(ErrKernelValue, "%v", err)
	}
	var u Usage
	err = w.in.call(ctx, export, x, settings{budget: v.plugin.budget(), usage: &u})
	used.add(u)
	return err
}
