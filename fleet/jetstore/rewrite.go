package jetstore

import (
	"context"
	"slices"
)

const (
	// pageBytes is the size that pages are cut to. One under a quarter of it joins a neighbour.
	pageBytes = 4 << 10
	// inlineBytes bounds a value that stays beside its key.
	inlineBytes = 1 << 10
	// A head's changes move into the tree when they have more than changeBytes, or hide more than hiddenBytes.
	changeBytes = 8 << 10
	hiddenBytes = 16 << 10
)

// A rewrite prepares the head that follows another, and the parts that it needs. It publishes nothing.
type rewrite struct {
	source
	next  head
	parts []part
	// made has the new pages, and freed the pages and values that the new tree lacks.
	made  map[ref][]byte
	freed []ref
	// written is the last head that committing it stored, even if that then failed.
	written *head
}

// prepare gives a head new changes, which include its own.
func prepare(ctx context.Context, from source, h *head, changes []entry) (*rewrite, error) {
	w := &rewrite{source: from, next: *h}
	if sizeOf(changes) <= changeBytes && !slices.ContainsFunc(changes, isLarge) {
		if err := w.hold(ctx, h, changes); err != nil || w.next.hidden <= hiddenBytes {
			return w, err
		}
	}
	return w, w.flush(ctx, changes)
}

func isLarge(e entry) bool { return len(e.value) > inlineBytes }

// hold keeps the changes in the head, but for removals of what the tree does not have.
func (w *rewrite) hold(ctx context.Context, h *head, changes []entry) error {
	tree := snapshot{source: w.source, ctx: ctx, head: h}
	w.next.changes = make([]entry, 0, len(changes))
	for _, e := range changes {
		i, held := search(h.changes, e.key)
		if !held || e.removes() && !h.changes[i].removes() {
			old := tree.inTree(e.key)
			if old.removes() && e.removes() {
				continue
			}
			if !held {
				w.next.hidden += uint64(len(old.value)) + old.ref.size
			}
		}
		w.next.changes = append(w.next.changes, e)
	}
	return tree.err
}

// flush moves the changes into the tree.
func (w *rewrite) flush(ctx context.Context, changes []entry) (err error) {
	h := &w.next
	w.made, h.changes, h.hidden = map[ref][]byte{}, nil, 0
	var entries []entry
	if h.top.size != 0 {
		if entries, err = w.page(ctx, h.top); err != nil {
			return err
		}
		w.freed = append(w.freed, h.top)
	}
	if entries, err = w.apply(ctx, entries, h.height, changes); err != nil {
		return err
	}
	if len(entries) == 0 {
		h.top, h.height = ref{}, 0
		return nil
	}
	if len(entries) == 1 && h.height > 0 {
		h.top, h.height = entries[0].ref, h.height-1
		return nil
	}
	for entries = w.cut(entries); len(entries) > 1; entries = w.cut(entries) {
		h.height++
	}
	h.top = entries[0].ref
	return nil
}

// apply returns a page's entries as some changes leave them, however few or many that is.
func (w *rewrite) apply(ctx context.Context, entries []entry, height uint64, changes []entry) ([]entry, error) {
	if height == 0 {
		return w.applyToLeaf(entries, changes), nil
	}
	shares := make([][]entry, len(entries))
	var touched []entry
	for len(changes) > 0 {
		i, n := childFor(entries, changes[0].key), len(changes)
		if i+1 < len(entries) {
			n, _ = search(changes, entries[i+1].key)
		}
		shares[i], changes, touched = changes[:n], changes[n:], append(touched, entries[i])
	}
	pages, err := w.pages(ctx, touched)
	if err != nil {
		return nil, err
	}

	// loose gathers the entries of neighbouring children that are being replaced.
	var children, loose []entry
	for i, child := range entries {
		var page []entry
		switch {
		case shares[i] != nil:
			page, err = w.apply(ctx, pages[0], height-1, shares[i])
			pages = pages[1:]
		case isSparse(loose):
			page, err = w.page(ctx, child.ref)
		default:
			children, loose = append(append(children, w.cut(loose)...), child), nil
			continue
		}
		if err != nil {
			return nil, err
		}
		loose, w.freed = append(loose, page...), append(w.freed, child.ref)
	}
	return append(children, w.cut(loose)...), nil
}

func isSparse(entries []entry) bool { return len(entries) > 0 && sizeOf(entries) < pageBytes/4 }

func (w *rewrite) applyToLeaf(entries, changes []entry) []entry {
	for _, e := range changes {
		if i, found := search(entries, e.key); found && entries[i].ref.size != 0 {
			w.freed = append(w.freed, entries[i].ref)
		}
	}
	entries = slices.DeleteFunc(merge(entries, changes), entry.removes)
	for i, e := range entries {
		if isLarge(e) {
			entries[i] = entry{key: e.key, ref: w.add(e.value)}
		}
	}
	return entries
}

// cut makes pages of about equal size, and returns entries that refer to them.
// Each has two entries if it can, so that a level is smaller than the one below however long the keys.
func (w *rewrite) cut(entries []entry) (children []entry) {
	for left := sizeOf(entries); len(entries) > 0; {
		n, size, share := 0, 0, left/(left/pageBytes+1)
		for n < len(entries) && (n < 2 || size < share || n == len(entries)-1) {
			n, size = n+1, size+entries[n].size()
		}
		data := appendEntries(make([]byte, 0, size+16), entries[:n])
		r := w.add(data)
		w.made[r] = data
		children = append(children, entry{key: entries[0].key, ref: r})
		entries, left = entries[n:], left-size
	}
	return children
}

// add gives IDs to a page or a value.
func (w *rewrite) add(data []byte) ref {
	r := ref{w.next.nextID, uint64(len(data)), sumOf(data)}
	for chunk := range slices.Chunk(data, partBytes) {
		w.parts = append(w.parts, part{w.next.nextID, chunk})
		w.next.nextID++
	}
	return r
}
