package kafka

// Tags holds the tagged fields (KIP-482) that an extension adds to a request, a batch or a
// coordinator's record. Its list is immutable, so a copy of a Tags is independent of the original.
type Tags struct{ head *tag }

type tag struct {
	field, value any
	next         *tag
}

// Tagged is a pointer to a value that embeds Tags.
type Tagged interface{ getTags() *Tags }

func (t *Tags) getTags() *Tags { return t }

// TaggedField is a field of type T. Its address identifies it, so declare it as a package-level
// variable. Nodes share a stored value: do not modify a slice, map or pointee after Set.
type TaggedField[T any] struct {
	_ byte // variables of size zero may share an address
}

// Get returns the field's value in owner, or the zero value if it is not set.
func (f *TaggedField[T]) Get(owner Tagged) (value T) {
	for t := owner.getTags().head; t != nil; t = t.next {
		if t.field == f {
			value, _ = t.value.(T) // the assertion fails only for a nil interface value
			break
		}
	}
	return value
}

// Set stores value in owner.
func (f *TaggedField[T]) Set(owner Tagged, value T) {
	tags := owner.getTags()
	head := &tag{field: f, value: value}
	for t := tags.head; t != nil; t = t.next {
		if t.field != f {
			head = &tag{field: t.field, value: t.value, next: head}
		}
	}
	tags.head = head
}
