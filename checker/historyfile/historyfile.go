// Package historyfile reads and writes histories: txnsim's own JSON Lines, and
// the history.edn of Jepsen's and Maelstrom's Kafka workloads.
// docs/history-format.md defines both.
package historyfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/txnsim/txnsim/checker"
)

// MaxSize is the size in bytes of the largest history that is read.
const MaxSize = 2<<30 - 1

var errTooLarge = errors.New("the history is larger than the limit of 2 GiB")

// File is a history, with the source line of each of its calls.
type File struct {
	History *checker.History
	// Lines[i] is the line, from 1, that holds History.Ops[i]. In history.edn
	// it is the completion's, if there is one.
	Lines []int32
}

// Error is a syntax or validation error at a line of a history.
type Error struct {
	Path string // empty from Read
	Line int
	Err  error
}

// Error formats Path, Line and Err.
func (e *Error) Error() string {
	if e.Path == "" {
		return fmt.Sprintf("line %d: %v", e.Line, e.Err)
	}
	return fmt.Sprintf("%s: line %d: %v", e.Path, e.Line, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

func newLineError(line int, format string, args ...any) error {
	return &Error{Line: line, Err: fmt.Errorf(format, args...)}
}

// ReadFile reads the history in a file, like Read.
func ReadFile(path string) (*File, error) {
	in, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > MaxSize {
		return nil, fmt.Errorf("%s: %w", path, errTooLarge)
	}
	f, err := readHistory(in, int(info.Size()))
	if lineErr, ok := errors.AsType[*Error](err); ok {
		lineErr.Path = path
	}
	return f, err
}

// Read reads a history in either format. Input that is empty, malformed or from another
// workload gives an *Error. Input that is truncated after its first line gives a History with
// a Truncation.
func Read(r io.Reader) (*File, error) { return readHistory(r, 0) }

// jsonPrefix distinguishes the formats: an EDN map starts with a keyword, and a JSON object
// with a string.
var jsonPrefix = regexp.MustCompile(`^\s*(\[\s*)?\{\s*"`)

// readHistory decodes r by its byte order mark, and selects the format from the first
// characters.
func readHistory(r io.Reader, sizeHint int) (*File, error) {
	var b strings.Builder
	b.Grow(sizeHint)
	decoded := transform.NewReader(bufio.NewReaderSize(r, 1<<16), unicode.BOMOverride(transform.Nop))
	byteCount, err := io.Copy(&b, io.LimitReader(decoded, MaxSize+1))
	if err != nil {
		return nil, err
	}
	if byteCount > MaxSize {
		return nil, errTooLarge
	}
	// UTF-16 that is truncated inside a character decodes to a replacement character.
	text := strings.TrimSuffix(b.String(), "\ufffd")
	if strings.TrimSpace(text) == "" {
		return nil, newLineError(1, "the history is empty")
	}
	if jsonPrefix.MatchString(text) {
		return readJSONLines(text)
	}
	return readJepsen(text)
}
