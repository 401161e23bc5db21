package contract

// checkProvided refuses a service that would let its provider finish a caller, or hear from one without a grant.
func (r *reader) checkProvided(svc *Service) {
	if !svc.Provided {
		return
	}
	for _, b := range svc.Bindings {
		m := b.Leaf()
		if !m.Fails {
			r.Errorf(m.Func.Pos(), "a plugin may provide %s, and %s cannot report that plugin's failure", svc.Type.Name(), m.Func.Name()).
				Fix("end its results with an error")
		}
		if m.Capability == "" {
			r.Errorf(m.Func.Pos(), "a plugin may provide %s, so calling %s must need a capability", svc.Type.Name(), m.Func.Name()).
				Fix("name one in place of none")
		}
	}
}

// readProvider checks a variable that is marked //cordon:provide.
func (r *reader) readProvider(d *Duty) {
	name := d.Object.Name()
	switch svc := r.set.Service(d.Object.Type()); {
	case svc == nil:
		r.Errorf(d.Pos, "%s is marked //cordon:provide, but its type is not a service", name).
			Fix("declare it with the contract's interface, as in var %s economy.Bank = new(bank)", name)
	case !svc.Provided:
		r.Errorf(d.Pos, "only a host can provide %s", TypeString(svc.Type.Type())).Fix("mark it //cordon:service provided in its contract")
	}
}
