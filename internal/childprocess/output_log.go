package childprocess

import (
	"strings"
	"sync"
)

// maxLogBytes is the size of the suffix of a process's output that is retained.
const maxLogBytes = 256 << 10

// outputLog retains the end of a process's stdout and stderr.
type outputLog struct {
	mutex sync.Mutex
	data  []byte
}

func (l *outputLog) Write(p []byte) (int, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.data = append(l.data, p...)
	l.data = l.data[max(0, len(l.data)-maxLogBytes):]
	return len(p), nil
}

func (l *outputLog) String() string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return string(l.data)
}

// formatTail returns the last lines, indented, for an error message.
func (l *outputLog) formatTail() string {
	const maxLineCount, maxTailBytes = 30, 8 << 10
	text := strings.TrimSpace(l.String())
	if text == "" {
		return "It printed nothing."
	}
	lines := strings.Split(text[max(0, len(text)-maxTailBytes):], "\n")
	return "Its output ends with:\n    " + strings.Join(lines[max(0, len(lines)-maxLineCount):], "\n    ")
}
