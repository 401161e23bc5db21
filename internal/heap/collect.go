package heap

import (
	"math"

	"github.com/cordon/cordon/internal/abi"
)

// A phase is a part of a collection.
type phase uint8

const (
	idle     phase = iota
	marking        // what was live when it began
	clearing       // the weak references to the rest
	sweeping
	shedding // idle pages
)

// A cycle is the state of the present collection.
type cycle struct {
	phase phase
	marker
	sweeper
	// cursor is how far the phase has come in its list: the kept objects, or the weak references.
	cursor int
	// work is the fuel that it has taken.
	work int64
	// spare is how many idle pages it leaves.
	spare int
	// dropped has the blocks that were dropped since it began, and so outlast it.
	dropped []Addr
}

// Toil charges for work of the collector's, which counts towards its present step.
func (h *Heap) Toil(fuel int64) {
	h.work += fuel
	h.spend(fuel)
}

// Collect frees, at once, all that is neither pinned nor reached from the roots.
func (h *Heap) Collect() { h.collect(false) }

// Compact is Collect, but it keeps nothing for later use: neither idle pages, nor what the kernel has put aside.
// The state that it leaves depends only on what is live.
func (h *Heap) Compact() {
	h.collect(true)
	h.spare = 0
	h.shedUntil(math.MaxInt64)
	h.rest = rest{settled: h.reserved}
}

func (h *Heap) collect(urgent bool) {
	busy := h.busy
	h.busy = true
	defer func() { h.busy = busy }()
	h.abandon()
	h.step(math.MaxInt64 / 2)
	if urgent {
		clear(h.View(abi.AddrAside, abi.AsideSize))
	}
	h.begin(0)
	h.step(math.MaxInt64 / 2)
}

// begin starts a collection, which will keep what is reachable now and all that is allocated
// before it ends. It will leave idle pages for the usual allocation, or for so many bytes.
func (h *Heap) begin(spare uint64) {
	const cost = 256
	h.cfg.Owner.Collecting(true)
	h.retireBuffer()
	h.cycle = cycle{phase: marking, marker: marker{grey: h.grey, scans: h.scans}, spare: int(spare / pageSize)}
	h.beginPacing()
	h.Toil(cost)
	h.Store32(abi.AddrLogNext, abi.AddrLog)
	// What was put aside outlasts one collection.
	aside := h.View(abi.AddrAside, abi.AsideSize)
	copy(aside[abi.AsideSize/2:], aside)
	clear(aside[:abi.AsideSize/2])
	h.markPinned()
	h.markRoots()
	h.cfg.Owner.Collecting(false)
}

func (h *Heap) markRoots() {
	h.Mark(h.Load32(abi.AddrAside + abi.AsideSize - 4))
	h.cfg.Owner.Roots()
	if h.cfg.Globals != nil {
		h.scans = append(h.scans, scan{0, 1, h.cfg.Globals, 0})
	}
}

// step does about so much of the present collection, if there is one.
func (h *Heap) step(work int64) {
	if h.phase == idle {
		return
	}
	h.cfg.Owner.Collecting(true)
	until := h.work + work
	if h.phase == marking && h.markUntil(until) {
		h.endMarking()
	}
	if h.phase == clearing && h.clearUntil(until) {
		h.beginSweep()
	}
	if h.phase == sweeping && h.sweepUntil(until) {
		h.phase, h.spare = shedding, max(h.spare, h.usualSpare())
	}
	if h.phase == shedding && h.shedUntil(until) {
		h.phase = idle
		h.endPacing()
	}
	h.cfg.Owner.Collecting(false)
}

func (h *Heap) endMarking() {
	h.Store32(abi.AddrLogNext, 0)
	h.phase, h.cursor, h.lastWork = clearing, 0, h.work
	h.grey.trim()
}

// abandon ends a collection that is still marking, so that another can begin. It would keep what has died since it began.
func (h *Heap) abandon() {
	if h.phase != marking {
		return
	}
	h.retireBuffer()
	h.Store32(abi.AddrLogNext, 0)
	h.cycle, h.newWork = cycle{}, h.newWork+h.estimate-h.lastWork
	for i := range h.pages {
		if words := h.pages[i].bits; words != nil {
			for j := range words {
				words[j].marks = 0
			}
			h.spend(pageCost)
		}
	}
}
