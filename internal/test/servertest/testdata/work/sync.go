//go:build sync

package work

import "context"

func fetch(_ context.Context, what string) error { return note(what) }
