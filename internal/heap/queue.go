package heap

// A queue can hold a value for every object of a heap. It grows a block at a
// time, since copying a long one would be a pause.
type queue[T any] struct{ first, last *block[T] }

type block[T any] struct {
	items [124]T
	// from and to bound the items that are in the queue. Only the one block of an empty queue has none.
	from, to int32
	next     *block[T]
}

func (q *queue[T]) empty() bool { return q.first == nil || q.first.to == 0 }

func (q *queue[T]) push(x T) {
	b := q.last
	if b == nil || int(b.to) == len(b.items) {
		b = new(block[T])
		if q.last == nil {
			q.first = b
		} else {
			q.last.next = b
		}
		q.last = b
	}
	b.items[b.to] = x
	b.to++
}

// pop removes the oldest value of a queue that is not empty.
func (q *queue[T]) pop() T {
	b := q.first
	x := b.items[b.from]
	b.from++
	if b.from == b.to && b.next == nil {
		b.from, b.to = 0, 0
	} else if b.from == b.to {
		q.first = b.next
	}
	return x
}

func (q *queue[T]) clone() (c queue[T]) {
	for b := q.first; b != nil; b = b.next {
		for _, x := range b.items[b.from:b.to] {
			c.push(x)
		}
	}
	return c
}
