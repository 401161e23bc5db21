package store_test

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/store"
	"github.com/cordon/cordon/bindings/store/bolt"
)

const victimVariable = "CORDON_STORE_VICTIM"

// serveUntilKilled prints the number of each move once it has returned.
func serveUntilKilled(t *testing.T, dir string) {
	r := newRig(t, must(bolt.Open(filepath.Join(dir, "data.db"))), policy)
	h := r.install("p", must(os.ReadFile(filepath.Join(dir, "bank.cordon"))), cordon.WithPooledInstances(4))
	for client := range 4 {
		go func() {
			for i := 0; ; i++ {
				must(try[int64](h, "Add", "noise", 1))
				fmt.Println(must(try[int64](h, "Move", accounts[i%3], accounts[client%3], "")))
			}
		}()
	}
	time.Sleep(time.Minute)
}

func TestKillingLosesNothing(t *testing.T) {
	if dir := os.Getenv(victimVariable); dir != "" {
		serveUntilKilled(t, dir)
	}
	dir, r, kills := t.TempDir(), rand.New(rand.NewPCG(8, 9)), 10
	if os.Getenv("CORDON_LONG") != "" {
		kills = 100
	}
	check(t, os.WriteFile(filepath.Join(dir, "bank.cordon"), bank(), 0o600))
	acknowledged := 0
	for kill := range kills {
		victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestKillingLosesNothing$")
		victim.Env, victim.Stderr = append(os.Environ(), victimVariable+"="+dir), os.Stderr
		lines := bufio.NewScanner(must(victim.StdoutPipe()))
		check(t, victim.Start())
		// Most die at some moment of their work, and the rest while they open the file.
		arm := func() {
			time.AfterFunc(time.Duration(r.Int64N(int64(30*time.Millisecond))), func() { _ = victim.Process.Kill() })
		}
		armed := kill%5 == 0
		if armed {
			arm()
		}
		for ; lines.Scan(); armed = true {
			if !armed {
				arm()
			}
			acknowledged = max(acknowledged, must(strconv.Atoi(lines.Text())))
		}
		if err := victim.Wait(); victim.ProcessState.ExitCode() == 2 {
			t.Fatal("it died by itself:", err)
		}

		s := store.New(must(bolt.Open(filepath.Join(dir, "data.db"))))
		number := func(value []byte) int { return must(strconv.Atoi(string(value))) }
		moves, sum := 0, 0
		for _, e := range must(s.List(t.Context(), "p", "moves")) {
			moves = number(e.Value)
		}
		for _, e := range must(s.List(t.Context(), "p", "account/")) {
			sum += number(e.Value)
		}
		if journal := len(must(s.List(t.Context(), "p", "journal/"))); moves < acknowledged || journal != moves || sum != 0 {
			t.Fatalf("after kill %d: %d moves had returned, and it has %d, a journal of %d and a sum of %d", kill, acknowledged, moves, journal, sum)
		}
		check(t, s.Close())
	}
	if acknowledged < kills/2 {
		t.Errorf("only %d moves returned", acknowledged)
	}
}
