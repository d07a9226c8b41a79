package subject

import "errors"

type annotatedError struct {
	error
	subjects []Subject
}

func (e *annotatedError) Unwrap() error { return e.error }

func (e *annotatedError) Subjects() []Subject { return append(FromError(e.error), e.subjects...) }

// Annotate returns an error with the message of err that also refers to subjects.
// It returns nil if err is nil.
func Annotate(err error, subjects ...Subject) error {
	if err == nil {
		return nil
	}
	return &annotatedError{err, subjects}
}

// FromError returns the subjects of the first Source in the chain of err.
func FromError(err error) []Subject {
	var source Source
	if !errors.As(err, &source) {
		return nil
	}
	return source.Subjects()
}
