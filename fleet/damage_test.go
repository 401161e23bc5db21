package fleet_test

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cordon/cordon/fleet"
)

func (r *rig) record() string {
	e, err := r.records().Get(r.ctx, keyOf("p"))
	check(r.t, err)
	return string(e.Value())
}

func (r *rig) putRecord(text string) {
	_, err := r.records().PutString(r.ctx, keyOf("p"), text)
	check(r.t, err)
}

// sync returns once the hosts have read all that is in the bucket.
func (r *rig) sync() {
	r.t.Helper()
	c := r.change("v1", fmt.Sprintf(`{"label": "%d"}`, time.Now().UnixNano()))
	_, err := r.Push(r.ctx, "sync", c, fleet.Trial{Skip: true})
	check(r.t, err)
}

func TestBadRecordsChangeNothing(t *testing.T) {
	r := newRig(t, 1, fleet.Layout{})
	a := r.join("a")
	r.set("v1", "")
	stale := r.record()
	r.set("v2", "")
	good := r.record()
	later := regexp.MustCompile(`"serial":\d`).ReplaceAllString(stale, `"serial":9`)
	for _, c := range []struct{ record, says string }{
		{"", "damaged"},
		{"{}", "damaged"},
		{`{"format": 1, "removed": true}`, "damaged"},
		{later[:len(later)/2], "damaged"},
		{strings.Replace(later, `"name":"p"`, `"name":"q"`, 1), "damaged"},
		{strings.Replace(later, `"size":`, `"size":9999`, 1), "damaged"},
		{strings.Replace(later, `"stable":`, `"history":[null],"stable":`, 1), "damaged"},
		{strings.Replace(later, `"format":1`, `"format":2`, 1), "upgrade this program"},
		{stale, "older than one"},
	} {
		r.putRecord(c.record)
		r.awaitRefusal("a", c.says)
		wantAll(t, "v2", a)
		r.putRecord(good)
		eventually(t, "the refusal is withdrawn", func() bool { return r.report("a").Refusal == "" })
	}

	r.putRecord(`{"format": 2}`)
	wantError(t, r.push("v1", "", fleet.Trial{Skip: true}), nil, "upgrade this program")
	r.putRecord("garbage")
	if note := r.status().Plugins[0].Note; !strings.Contains(note, "damaged") {
		t.Errorf("the status says %q", note)
	}
	check(t, r.records().Delete(r.ctx, keyOf("p")))
	_, err := r.records().PutString(r.ctx, "no.name", good)
	check(t, err)
	r.sync()
	wantAll(t, "v2", a)
	r.putRecord("garbage")
	r.set("v1", "")
	wantAll(t, "v1", a)
}

func TestLostBucketsChangeNothing(t *testing.T) {
	r := newRig(t, 1, fleet.Layout{})
	hosts := r.joinAll("a", "b")
	r.set("v1", "")
	r.set("v2", "")
	for _, name := range []string{"KV_cordon_default_plugins", "OBJ_cordon_default_packages", "KV_cordon_default_hosts"} {
		check(t, r.js.DeleteStream(r.ctx, name))
	}
	check(t, r.Create(r.ctx, fleet.Layout{}))
	eventually(t, "the hosts report again", func() bool { return len(r.status().Hosts) == 2 })
	r.sync()
	wantAll(t, "v2", hosts...)

	// To the new bucket this is a first version, but its failure must not uninstall anything.
	traffic(t, hosts...)
	wantError(t, r.push("v1", `{"failEvery": 1}`, endless), fleet.ErrRolledBack, "calls failed")
	wantAll(t, "v2", hosts...)
	check(t, r.push("v1", "", quick))
	wantAll(t, "v1", hosts...)
}

func TestHostChecksThePackage(t *testing.T) {
	r := newRig(t, 1, fleet.Layout{})
	r.set("v1", "")
	objects, err := r.packages().List(r.ctx)
	check(t, err)
	name, pkg := objects[0].Name, built(t, "v1")
	put := func(data []byte) error {
		_, err := r.packages().PutBytes(r.ctx, name, data)
		return err
	}
	var hosts []*host
	for _, c := range []struct {
		says   string
		damage func() error
	}{
		{"does not have that hash", func() error { return put(bytes.Repeat([]byte("x"), len(pkg))) }},
		{"should have", func() error { return put(append(pkg, pkg...)) }},
		{"missing", func() error { return r.packages().Delete(r.ctx, name) }},
		{"has 0 bytes", func() error {
			check(t, r.stream("OBJ_cordon_default_packages").Purge(r.ctx))
			_, err := r.packages().AddLink(r.ctx, name, &jetstream.ObjectInfo{Bucket: "cordon_default_packages", ObjectMeta: jetstream.ObjectMeta{Name: name}})
			return err
		}},
	} {
		check(t, c.damage())
		h := r.join(c.says)
		r.awaitRefusal(c.says, c.says)
		wantAll(t, absent, h)
		hosts = append(hosts, h)
	}
	r.set("v1", "")
	wantAll(t, "v1", hosts...)
}

func TestBadReportsAreCounted(t *testing.T) {
	r := newRig(t, 1, fleet.Layout{})
	r.join("a")
	_, err := r.js.Publish(r.ctx, "$KV.cordon_default_hosts."+keyOf("b")+".X", []byte("garbage"))
	check(t, err)
	if s := r.status(); len(s.Hosts) != 1 || s.UnreadableReports != 1 {
		t.Errorf("the status is %+v", s)
	}
}
