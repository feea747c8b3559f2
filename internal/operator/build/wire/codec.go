package wire

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"
)

// Message is what one side sends to the other.
type Message interface{ code(*coder) }

// Append adds a message to a buffer, with its length. Equal messages give equal bytes.
// A format that describes itself would have to be set up again in every life.
func Append(buffer []byte, m Message) []byte {
	c := coder{data: append(buffer, "size"...)}
	m.code(&c)
	binary.LittleEndian.PutUint32(c.data[len(buffer):], uint32(len(c.data)-len(buffer)-4))
	return c.data
}

// Receiver reads messages, and no further than the end of each.
type Receiver struct {
	From io.Reader
	head [4]byte
}

// Word reads the length of the next message, or the word that takes its place. It does not allocate.
func (r *Receiver) Word() (uint32, error) {
	_, err := io.ReadFull(r.From, r.head[:])
	return binary.LittleEndian.Uint32(r.head[:]), err
}

// Message reads a message of a length into an empty one.
func (r *Receiver) Message(length uint32, into Message) error {
	c := coder{data: make([]byte, length), reading: true}
	if _, err := io.ReadFull(r.From, c.data); err != nil {
		return err
	}
	if into.code(&c); c.broken || len(c.data) > 0 {
		return errors.New("the message is malformed")
	}
	return nil
}

// coder writes or reads, so that each type lists its fields once.
type coder struct {
	data            []byte
	reading, broken bool
}

func number[T ~int | ~int64 | ~uint32 | ~uint64 | ~uintptr](c *coder, fields ...*T) {
	for _, field := range fields {
		if !c.reading {
			c.data = binary.AppendUvarint(c.data, uint64(*field))
		} else if value, size := binary.Uvarint(c.data); size > 0 {
			*field, c.data = T(value), c.data[size:]
		} else {
			c.broken = true
		}
	}
}

// count codes how many of something follow, each of which takes a byte or more.
func (c *coder) count(n int) int {
	if number(c, &n); c.reading && (n < 0 || n > len(c.data) || c.broken) {
		c.broken = true
		return 0
	}
	return n
}

func (c *coder) flag(fields ...*bool) {
	for _, field := range fields {
		n := 0
		if *field {
			n = 1
		}
		number(c, &n)
		*field = n != 0
	}
}

func (c *coder) bytes(field *[]byte) {
	if n := c.count(len(*field)); !c.reading {
		c.data = append(c.data, *field...)
	} else if n > 0 {
		*field, c.data = slices.Clip(c.data[:n]), c.data[n:]
	}
}

func (c *coder) text(fields ...*string) {
	for _, field := range fields {
		if n := c.count(len(*field)); c.reading {
			*field, c.data = string(c.data[:n]), c.data[n:]
		} else {
			c.data = append(c.data, *field...)
		}
	}
}

// sized codes the length of a list, and returns it with room for its items.
func sized[S ~[]T, T any](c *coder, list *S) S {
	if n := c.count(len(*list)); c.reading && n > 0 {
		*list = make(S, n)
	}
	return *list
}

func texts[S ~[]string](c *coder, list *S) {
	for i := range sized(c, list) {
		c.text(&(*list)[i])
	}
}

// present codes whether there is a value, and reports that.
func present[T any](c *coder, field **T) bool {
	there := *field != nil
	if c.flag(&there); there && c.reading {
		*field = new(T)
	}
	return there
}

func (t *Turn) code(c *coder) {
	number(c, &t.Now, &t.Until)
	number(c, &t.Seed)
	c.flag(&t.Terminate, &t.Kill)
	if present(c, &t.Start) {
		c.flag(&t.Start.Alone)
		c.text(&t.Start.Dir)
		texts(c, &t.Start.Args)
	}
	for i := range sized(c, &t.Replies) {
		t.Replies[i].code(c)
	}
	for i := range sized(c, &t.Requests) {
		t.Requests[i].code(c)
	}
	for i := range sized(c, &t.Work) {
		number(c, &t.Work[i].Queue, &t.Work[i].Key, &t.Work[i].Task)
	}
}

func (r *Request) code(c *coder) {
	number(c, &r.ID)
	number(c, &r.Port)
	c.text(&r.Method, &r.URL)
	texts(c, &r.Header)
	c.bytes(&r.Body)
}

func (r *Reply) code(c *coder) {
	number(c, &r.ID)
	number(c, &r.Code)
	number(c, &r.Failure)
	c.flag(&r.Last)
	texts(c, &r.Header)
	c.bytes(&r.Body)
}

func (r *Report) code(c *coder) {
	c.flag(&r.Idle)
	number(c, &r.Timer, &r.Clock)
	for i := range sized(c, &r.Frames) {
		f := &r.Frames[i]
		number(c, &f.PC)
		number(c, &f.Line)
		c.text(&f.Function, &f.File)
	}
	for i := range sized(c, &r.Events) {
		r.Events[i].code(c)
	}
}

func (e *Event) code(c *coder) {
	number(c, &e.Kind)
	number(c, &e.Task, &e.ID, &e.Key)
	number(c, &e.Number)
	c.text(&e.Text)
	c.flag(&e.Flag)
	for i := range sized(c, &e.Stack) {
		number(c, &e.Stack[i])
	}
	if present(c, &e.Request) {
		e.Request.code(c)
	}
	if present(c, &e.Reply) {
		e.Reply.code(c)
	}
	if present(c, &e.Object) {
		o := e.Object
		c.text(&o.Group, &o.Version, &o.Kind, &o.Namespace, &o.Name, &o.UID, &o.ResourceVersion)
		texts(c, &o.Finalizers)
	}
	if present(c, &e.Spec) {
		s := e.Spec
		number(c, &s.Kind)
		c.flag(&s.Failed, &s.Skipped)
		c.text(&s.Name, &s.Place, &s.Message, &s.Site)
	}
}
