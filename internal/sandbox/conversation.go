package sandbox

import (
	"context"
	"math"
	"reflect"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/policy"
)

// A conversation is a concurrent call with a peer, such as an HTTP request, which the plugin
// reaches through bindings (question.go). The peer decides how long it takes and how much it
// carries. So its clock stands while it waits for the peer, and its budget grows with the bytes.

// A Peer is the other party of a conversation.
type Peer interface {
	// Owes reports whether the plugin is waiting for it, and so may wait without end.
	Owes() bool
	// Relies reports whether an answer may have to wait for more of the plugin's doing.
	Relies() bool
}

// Room tells the plugin what it has left, so that it can refuse its peer before it meets a limit.
type Room struct {
	Used, Live, Free, Limit int64 // bytes of memory: see heap.Heap.Occupancy
	// Allocated is the bytes that the call has allocated, or -1 if another run is asking.
	Allocated int64
	// Passable is the size of the largest arguments that a question can have.
	Passable   int64
	Goroutines int64 // the instance's limit
	Spent      bool  // some budget of the call nearly is
}

const (
	// budgetBytes is how many bytes earn the budget of a call again.
	budgetBytes = 1 << 20
	// Each answer and each byte also earns about twice what its crossing costs, so that no policy is too tight to stream.
	answerFuel, byteFuel, answerCalls, answerTime = 32 << 10, 16, 4, 50 * time.Microsecond
	// A call has spent a budget when one part in spentShare of the first is left.
	spentShare = 8
	// paceFuel is how much a conversation spends before its lease hears of that.
	paceFuel = 1 << 22
	// An answer with more than smallBulk needs the room for so many copies of that.
	smallBulk, bulkCopies = 16 << 10, 3
	// ordinaryBulk is how much of an opening the first budget is for.
	ordinaryBulk = 4 << 10
	// leastRecheck bounds how often a peer is asked whether it still owes.
	leastRecheck = 100 * time.Millisecond
)

type conversation struct {
	peer  Peer
	call  *Call
	first policy.Budget

	// answers and bytes count what has crossed since the budget last grew.
	answers, bytes int64
	received       int64
	maxOutput      atomic.Int64
	paced          int64

	// held is a question for the call's own goroutine to see to, and working says that it is.
	held    question
	working bool
}

// A Dialogue begins conversations with the export that serves HTTP.
type Dialogue[In, Out any] struct {
	target Target
	key    Key
	entry  atomic.Pointer[Entry] // of the plugin which the target had last
}

// opening is the parameters of that export.
type opening[In any] struct {
	Call  int64
	Room  Room
	Value In
}

// NewDialogue links an export when it is first called.
func NewDialogue[In, Out any](t Target, name string) *Dialogue[In, Out] {
	return &Dialogue[In, Out]{target: t, key: Key{Name: name, In: reflect.TypeFor[opening[In]](), Out: reflect.TypeFor[struct{ Value Out }]()}}
}

type openingExchange[In, Out any] struct {
	plannedExchange
	conversation
	args    opening[In]
	results Out
}

func (x *openingExchange[In, Out]) Put(run *engine.Run, args engine.Addr) error {
	x.args.Call, x.args.Room = int64(x.call.number), x.room(run)
	return x.plannedExchange.Put(run, args)
}

// Call holds one conversation, on the caller's goroutine. If ctx ends, the plugin is told, and Call still waits for it.
// bulk is about the memory that the peer's part of args takes, which earns as an answer's does.
func (d *Dialogue[In, Out]) Call(ctx context.Context, peer Peer, args *In, bulk int64) (*Out, error) {
	c, err := d.target.Begin(ctx, Name{Export: d.key.Name}, Options{Peer: peer})
	if err != nil {
		return nil, err
	}
	defer c.End()
	entry, err := d.link(c.plugin)
	if err == nil {
		err = c.plugin.serving.Allow()
	}
	if err != nil {
		return nil, c.Refuse(err)
	}
	x := new(openingExchange[In, Out])
	x.peer, x.args.Value = peer, *args
	x.plannedExchange = plannedExchange{plugin: c.plugin, plan: entry.plan, args: unsafe.Pointer(&x.args), results: unsafe.Pointer(&x.results)}
	c.talk, c.detaches, c.told = &x.conversation, false, c.hangUp != Ignore
	x.open(c, bulk)
	if !c.told {
		c.ctx = context.WithoutCancel(c.ctx)
	}
	if err := c.run(entry.export, x); err != nil {
		return nil, err
	}
	return &x.results, nil
}

func (d *Dialogue[In, Out]) link(p *Plugin) (*Entry, error) {
	if entry := d.entry.Load(); entry != nil && entry.pluginID == p.id {
		return entry, nil
	}
	errNone := diag.Errorf(diag.CallExport, "plugin %s does not serve HTTP", p.name).Fix("mark its handler //cordon:http")
	if p.serving == nil || !p.concurrent {
		return nil, errNone
	}
	entry, err := d.target.Link(d.key, p)
	if err != nil {
		return nil, err
	}
	if entry.export != p.serving.export {
		return nil, errNone
	}
	d.entry.Store(&entry)
	return &entry, nil
}

// open gives a call that has yet to run what its arguments earn.
func (t *conversation) open(c *Call, bulk int64) {
	t.call, t.first = c, c.budget
	t.maxOutput.Store(c.budget.Output)
	if bulk > ordinaryBulk {
		t.bytes = bulk - ordinaryBulk
		ran := t.earn()
		c.budget.WallTime += min(ran, math.MaxInt64-c.budget.WallTime)
	}
}

// The call holds the turn for each of these.

func (t *conversation) begin(c *Call) {
	in := c.instance
	if in.talks == nil {
		in.talks = map[uint64]*conversation{}
	}
	in.talks[c.number] = t
}

func (t *conversation) end(err error) {
	delete(t.call.instance.talks, t.call.number)
	// The plugin was not alone, as it said. What a failed call asked for is not done.
	if q := t.held; q != nil && err == nil {
		go q.answer()
	} else if q != nil {
		q.complete()
	}
	t.held = nil
}

func (t *conversation) room(run *engine.Run) Room {
	h := run.Heap()
	used, live, paged := h.Occupancy()
	room := Room{Used: int64(used), Live: int64(live), Free: int64(h.Limit()) - int64(paged), Limit: int64(h.Limit()), Allocated: -1}
	// Half of what the host may hold is left for the chunks of others.
	in := callOf(run).instance
	room.Passable = min(in.plugin.maxArguments, in.mostHeld()/2-in.held.Load())
	room.Goroutines = in.plugin.policy.Limit(policy.Goroutines)
	if t != nil && run == &t.call.engine {
		b := &t.first
		room.Allocated = run.AllocatedSoFar()
		room.Spent = run.NearsLimit(engine.Budget{
			Fuel: b.Fuel / spentShare, Time: b.WallTime / spentShare, HostCalls: b.HostCalls / spentShare, Allocated: b.Allocated / spentShare,
		})
	}
	return room
}

// count notes what an answer has earned.
func (t *conversation) count(moved Traffic) {
	bytes := int64(moved.Received + moved.Sent)
	if moved.Bulk > smallBulk {
		bytes += moved.Bulk
		t.received += moved.Bulk
	}
	if bytes > 0 || moved.Prompted {
		t.answers++
		t.bytes += bytes
		t.received += int64(moved.Received)
	}
}

// wait is [Call.wait] for a conversation.
func (t *conversation) wait(pause engine.Pause) (resumes bool) {
	resumes, excused := t.attend(pause)
	t.grow(excused)
	return resumes
}

// attend gives up the turn while the call waits, and returns how long its clock stands for.
func (t *conversation) attend(pause engine.Pause) (resumes bool, excused time.Duration) {
	c, q, fuel := t.call, t.held, t.call.engine.Usage().Fuel
	t.held = nil
	began, owes := time.Now(), !pause.Late && t.peer.Owes()
	c.yield()
	defer c.retake()
	// Nothing could end the wait of this goroutine for a plugin that only it can enter.
	if q != nil && t.peer.Relies() {
		go q.answer()
		q = nil
	}
	switch {
	case q != nil:
		t.working = true
		q.answer()
		t.working, resumes = false, true
	case owes:
		resumes = t.outwait(pause, began)
	default:
		resumes, _ = c.sleep(pause)
	}
	if owes {
		excused = time.Since(began)
	}
	if fuel-t.paced >= paceFuel && c.lease != nil && !pause.Late {
		t.paced = fuel
		excused += t.rest(c.lease.Pace(fuel))
	}
	return resumes, excused
}

// outwait sleeps for as long as the peer owes. That can end with nothing to wake the call: another run may have asked.
func (t *conversation) outwait(pause engine.Pause, began time.Time) (resumes bool) {
	recheck := max(t.first.WallTime, leastRecheck)
	for {
		left := pause.Alarm - time.Since(began)
		pause.For = min(left, recheck)
		if resumes, expired := t.call.sleep(pause); !expired || left <= recheck || !t.peer.Owes() {
			return resumes
		}
	}
}

// rest waits for d, unless the caller leaves, and returns how long that took.
func (t *conversation) rest(d time.Duration) time.Duration {
	if d <= 0 {
		return 0
	}
	began := time.Now()
	select {
	case <-time.After(d):
	case <-t.call.ctx.Done():
	case <-t.call.instance.ended:
	}
	return time.Since(began)
}

// grow adds what the call has earned to its budget. That happens only between entries, so a recording has it.
func (t *conversation) grow(excused time.Duration) {
	c := t.call
	var ran time.Duration
	if t.answers > 0 {
		ran = t.earn()
		c.relayed.stood -= min(ran, c.relayed.stood)
		c.engine.Revise(c.engineBudget(), c.engine.Late())
	}
	if excused > 0 || ran > 0 {
		c.engine.Refund(excused, ran)
		c.postpone()
	}
}

// earn adds to the budget for what has crossed, and returns the time that this is worth.
func (t *conversation) earn() (ran time.Duration) {
	share, b := float64(t.bytes)/budgetBytes, &t.call.budget
	add := func(have, first, least int64) int64 {
		return addFuel(have, int64(min(share*float64(first), math.MaxInt64/4))+least, 1)
	}
	b.Fuel = add(b.Fuel, t.first.Fuel, t.answers*answerFuel+t.bytes*byteFuel)
	b.HostCalls = add(b.HostCalls, t.first.HostCalls, t.answers*answerCalls)
	b.Allocated = add(b.Allocated, t.first.Allocated, t.answers*answerFuel+t.bytes*byteFuel)
	t.maxOutput.Store(add(t.maxOutput.Load(), t.first.Output, 0))
	ran = time.Duration(add(0, int64(t.first.WallTime), t.answers*int64(answerTime)))
	t.answers, t.bytes = 0, 0
	return ran
}
