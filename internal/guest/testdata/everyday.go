// An order report, written as application code usually is.
package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net/url"
	"os"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"text/tabwriter"
	"time"
	"unicode"
)

type Status int

const (
	Pending Status = iota
	Shipped
	Returned
)

var statusNames = []string{"pending", "shipped", "returned"}

func (s Status) String() string { return statusNames[s] }

func (s Status) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

func (s *Status) UnmarshalText(text []byte) error {
	i := slices.Index(statusNames, strings.ToLower(string(text)))
	if i < 0 {
		return fmt.Errorf("status %q: %w", text, ErrUnknown)
	}
	*s = Status(i)
	return nil
}

type Cents int64

func (c Cents) String() string { return fmt.Sprintf("%d.%02d", c/100, c%100) }

type Stamps struct {
	Placed    time.Time `json:"placed"`
	Delivered time.Time `json:"delivered,omitzero"`
}

type Line struct {
	SKU      string `json:"sku"`
	Quantity int    `json:"quantity"`
}

type Order struct {
	Stamps
	ID       int             `json:"id,string"`
	Customer string          `json:"customer"`
	Status   Status          `json:"status"`
	Lines    []Line          `json:"lines"`
	Extra    json.RawMessage `json:"extra,omitempty"`
}

var (
	ErrUnknown = errors.New("unknown")
	skuPattern = regexp.MustCompile(`^[A-Z]{2}-\d+$`)
)

type OrderError struct {
	ID  int
	Err error
}

func (e *OrderError) Error() string { return "order " + strconv.Itoa(e.ID) + ": " + e.Err.Error() }
func (e *OrderError) Unwrap() error { return e.Err }

const catalogue = "sku,price\nAB-1,12.50\nAB-2,0.99\nXY-30,140\n"

const input = `
{"id":"1","customer":"ann lee","status":"Shipped","placed":"2024-03-01T10:00:00Z","delivered":"2024-03-04T16:30:00+01:00","lines":[{"sku":"AB-1","quantity":2},{"sku":"AB-2","quantity":10}]}
{"id":"2","customer":"émile roy","status":"pending","placed":"2024-03-09T08:15:00-05:00","lines":[{"sku":"XY-30","quantity":1}],"extra":{"gift":true}}
{"id":"3","customer":"ann lee","status":"returned","placed":"2024-02-29T23:59:59Z","lines":[{"sku":"AB-2","quantity":3}]}
{"id":"4","customer":"bo","status":"shipped","placed":"2024-03-11T00:00:00Z","lines":[{"sku":"ZZ-9","quantity":1},{"sku":"bad","quantity":1}]}
{"id":"5","status":"lost"}
{"id":"6","lines":{}}
{"id":
`

var prices = sync.OnceValues(func() (map[string]Cents, error) {
	rows, err := csv.NewReader(strings.NewReader(catalogue)).ReadAll()
	if err != nil {
		return nil, err
	}
	table := make(map[string]Cents, len(rows))
	for _, row := range rows[1:] {
		price, err := strconv.ParseFloat(row[1], 64)
		if err != nil {
			return nil, fmt.Errorf("price of %s: %w", row[0], err)
		}
		table[row[0]] = Cents(math.Round(price * 100))
	}
	return table, nil
})

func read(r io.Reader) (orders []Order, errs []error) {
	for lines := bufio.NewScanner(r); lines.Scan(); {
		if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 {
			var o Order
			if err := json.Unmarshal(line, &o); err != nil {
				errs = append(errs, fmt.Errorf("read: %w", err))
				continue
			}
			orders = append(orders, o)
		}
	}
	return orders, errs
}

func (o Order) total() (sum Cents, err error) {
	table, err := prices()
	for _, l := range o.Lines {
		price, ok := table[l.SKU]
		switch {
		case !skuPattern.MatchString(l.SKU):
			err = errors.Join(err, fmt.Errorf("%q is malformed", l.SKU))
		case !ok:
			err = errors.Join(err, fmt.Errorf("%s is %w", l.SKU, ErrUnknown))
		}
		sum += price * Cents(l.Quantity)
	}
	if err != nil {
		return 0, &OrderError{o.ID, err}
	}
	return sum, nil
}

type shopKey struct{}

func totals(ctx context.Context, orders []Order) (map[int]Cents, []error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var (
		wg   sync.WaitGroup
		mu   sync.Mutex
		done atomic.Int32
		errs []error
	)
	sums, jobs := map[int]Cents{}, make(chan Order)
	for range 3 {
		wg.Go(func() {
			for o := range jobs {
				sum, err := o.total()
				done.Add(1)
				mu.Lock()
				if sums[o.ID] = sum; err != nil {
					errs = append(errs, err)
				}
				mu.Unlock()
			}
		})
	}
	for _, o := range orders {
		select {
		case jobs <- o:
		case <-ctx.Done():
			errs = append(errs, context.Cause(ctx))
		}
	}
	close(jobs)
	wg.Wait()
	fmt.Printf("%v: %d orders priced\n", ctx.Value(shopKey{}), done.Load())
	return sums, errs
}

func groupBy[T any, K comparable](items []T, key func(T) K) map[K][]T {
	groups := map[K][]T{}
	for _, item := range items {
		groups[key(item)] = append(groups[key(item)], item)
	}
	return groups
}

func title(s string) string {
	var b strings.Builder
	for word := range strings.FieldsSeq(s) {
		runes := []rune(word)
		runes[0] = unicode.ToUpper(runes[0])
		fmt.Fprintf(&b, "%s ", string(runes))
	}
	return strings.TrimSpace(b.String())
}

func describe(err error) string {
	var (
		order    *OrderError
		syntax   *json.SyntaxError
		mismatch *json.UnmarshalTypeError
	)
	switch {
	case errors.As(err, &order):
		return fmt.Sprintf("%T %q, unknown: %t", order, order, errors.Is(err, ErrUnknown))
	case errors.As(err, &syntax):
		return fmt.Sprintf("syntax at byte %d", syntax.Offset)
	case errors.As(err, &mismatch):
		return fmt.Sprintf("%s wants %v, not %s", mismatch.Field, mismatch.Type, mismatch.Value)
	}
	return err.Error()
}

func report(out io.Writer, orders []Order, sums map[int]Cents) error {
	w := tabwriter.NewWriter(out, 0, 8, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(w, "customer\tstatus\tplaced\tdue\ttook\ttotal\t")
	groups := groupBy(orders, func(o Order) string { return o.Customer })
	for _, customer := range slices.Sorted(maps.Keys(groups)) {
		group := groups[customer]
		sort.Slice(group, func(i, j int) bool { return group[i].Placed.Before(group[j].Placed) })
		for _, o := range group {
			var took time.Duration
			if !o.Delivered.IsZero() {
				took = o.Delivered.Sub(o.Placed).Round(time.Hour)
			}
			due := o.Placed.AddDate(0, 1, 0)
			fmt.Fprintf(w, "%s\t%v\t%s\t%.3s %s\t%v\t%v\t\n", title(customer), o.Status,
				o.Placed.UTC().Format(time.DateTime), due.Weekday(), due.Format("Jan 2"), took, sums[o.ID])
		}
	}
	return w.Flush()
}

func run(ctx context.Context) error {
	orders, unread := read(strings.NewReader(input))
	sums, unpriced := totals(context.WithValue(ctx, shopKey{}, "north"), orders)
	for _, err := range slices.Concat(unread, unpriced) {
		fmt.Println(describe(err))
	}
	if err := report(os.Stdout, orders, sums); err != nil {
		return err
	}
	best := slices.MaxFunc(orders, func(a, b Order) int { return cmp.Or(cmp.Compare(sums[a.ID], sums[b.ID]), b.ID-a.ID) })
	since, err := time.Parse(time.DateOnly, "2024-03-01")
	if err != nil {
		return err
	}
	link := url.URL{Scheme: "https", Host: "shop.example", Path: "/orders", RawQuery: url.Values{"who": {best.Customer}}.Encode()}
	fmt.Printf("%+v %#v %v %s\n", best.Lines, best.Lines[0], since, &link)

	counts := map[Status]int{}
	for status, group := range groupBy(orders, func(o Order) Status { return o.Status }) {
		counts[status] = len(group)
	}
	enc := json.NewEncoder(os.Stdout)
	enc.SetIndent("", "  ")
	return enc.Encode(map[string]any{"best": best, "counts": counts, "sums": sums})
}

func main() {
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
}
