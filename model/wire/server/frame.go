package server

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Limits on a request, in bytes.
const (
	// MaxFrameBytes is the default of Kafka's socket.request.max.bytes.
	MaxFrameBytes = 100 << 20
	// MaxFieldBytes limits the size of a request excluding record batches, because one encoded array
	// element can decode to dozens of bytes.
	MaxFieldBytes = 1 << 20
)

// sizePrefixBytes is the length of the size that precedes each frame.
const sizePrefixBytes = 4

// malformedError is the reason why a frame is not a valid request.
type malformedError string

func (m malformedError) Error() string { return string(m) }

func newMalformedError(format string, args ...any) error {
	return malformedError(fmt.Sprintf(format, args...))
}

type request struct {
	correlationID int32
	clientID      string
	body          kmsg.Request
}

// maxRetainedBufferBytes is the largest buffer that a connection keeps between frames.
const maxRetainedBufferBytes = 4 << 20

// A frameReader reads the requests of one connection.
type frameReader struct {
	from  io.Reader
	frame bytes.Buffer
}

// readRequest returns the next request, whose byte slices are valid until the next call. An error
// is a malformedError or an I/O error.
func (f *frameReader) readRequest() (request, error) {
	f.frame.Reset()
	if f.frame.Cap() > maxRetainedBufferBytes {
		f.frame = bytes.Buffer{}
	}
	var prefix [sizePrefixBytes]byte
	if _, err := io.ReadFull(f.from, prefix[:]); err != nil {
		return request{}, err
	}
	size := binary.BigEndian.Uint32(prefix[:])
	if err := validateFrameSize(size); err != nil {
		return request{}, err
	}
	// The buffer grows with the bytes received, and not with the declared size.
	if _, err := io.CopyN(&f.frame, f.from, int64(size)); err != nil {
		return request{}, err
	}
	return parseRequest(f.frame.Bytes())
}

func validateFrameSize(size uint32) error {
	const minHeaderBytes = 10
	if size < minHeaderBytes || size > MaxFrameBytes {
		return newMalformedError("frame size %d is outside [%d bytes, %d MiB]; the listener is PLAINTEXT and does not support TLS", size, minHeaderBytes, MaxFrameBytes>>20)
	}
	return nil
}

func parseRequest(frame []byte) (request, error) {
	in := kbin.Reader{Src: frame}
	key, version := in.Int16(), in.Int16()
	r := request{correlationID: in.Int32(), body: kmsg.RequestForKey(key)}
	if r.body == nil {
		return r, newMalformedError("unknown API key %d", key)
	}
	r.body.SetVersion(version)
	if version < 0 || version > r.body.MaxVersion() {
		return r, nil // the body cannot be parsed; the adapter rejects the version
	}
	if id := in.NullableString(); id != nil {
		r.clientID = *id
	}
	if r.body.IsFlexible() {
		kmsg.SkipTags(&in)
	}
	name := kmsg.NameForKey(key)
	switch {
	case len(frame) > MaxFieldBytes && (kmsg.Key(key) != kmsg.Produce || !isWithinFieldLimit(in, r.body)):
		return r, newMalformedError("%s v%d: the request size excluding record batches exceeds %d MiB", name, version, MaxFieldBytes>>20)
	case !in.Ok() || r.body.ReadFrom(in.Src) != nil:
		return r, newMalformedError("%s v%d: the request is truncated at frame size %d", name, version, len(frame))
	}
	return r, nil
}

// isWithinFieldLimit reports whether the size of produce, excluding record batches, is at most
// MaxFieldBytes. It scans in without allocating.
func isWithinFieldLimit(in kbin.Reader, produce kmsg.Request) bool {
	fields, version := len(in.Src), produce.GetVersion()
	count, text, readBytes, tags := in.ArrayLen, func() int { return int(in.Int16()) }, in.NullableBytes, func() {}
	if produce.IsFlexible() {
		count = in.CompactArrayLen
		text = func() int { return int(in.Uvarint()) - 1 }
		readBytes = in.CompactNullableBytes
		tags = func() { kmsg.SkipTags(&in) }
	}
	in.Span(max(text(), 0)) // the transactional id
	in.Span(6)              // acks and timeout
	for topics := count(); topics > 0 && in.Ok(); topics-- {
		if version >= 13 {
			in.Uuid()
		} else {
			in.Span(text())
		}
		for partitions := count(); partitions > 0 && in.Ok(); partitions-- {
			in.Int32()
			fields -= len(readBytes())
			tags()
		}
		tags()
	}
	return version >= 3 && in.Ok() && fields <= MaxFieldBytes
}

type response struct {
	correlationID int32
	body          kmsg.Response
}

func (r response) appendTo(frame []byte) []byte {
	frame = kbin.AppendInt32(append(frame, 0, 0, 0, 0), r.correlationID)
	// The ApiVersions response header has no tagged fields, because the version is not yet negotiated.
	if r.body.IsFlexible() && kmsg.Key(r.body.Key()) != kmsg.ApiVersions {
		frame = append(frame, 0)
	}
	frame = r.body.AppendTo(frame)
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-sizePrefixBytes))
	return frame
}
