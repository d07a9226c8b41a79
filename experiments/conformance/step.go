package conformance

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A step is the parser state of one script line. Reading a token or an option removes it, so that
// unconsumed tokens can be reported as an error. The first error is retained, so callers need not
// check after each read.
type step struct {
	verb   string
	tokens []string
	err    error
}

func parseStep(line string) *step {
	s := &step{tokens: strings.Fields(line)}
	s.verb = s.readToken()
	return s
}

func (s *step) recordErrorf(format string, args ...any) {
	s.err = cmp.Or(s.err, fmt.Errorf(format, args...))
}

// validateArguments returns the first error in the step.
func (s *step) validateArguments() error {
	if len(s.tokens) > 0 {
		s.recordErrorf("unexpected argument %q", s.tokens[0])
	}
	return s.err
}

// takeMatchingTokens removes and returns the tokens that match.
func (s *step) takeMatchingTokens(match func(string) bool) []string {
	var taken []string
	s.tokens = slices.DeleteFunc(s.tokens, func(token string) bool {
		if !match(token) {
			return false
		}
		taken = append(taken, token)
		return true
	})
	return taken
}

func (s *step) readToken() string {
	if len(s.tokens) == 0 {
		s.recordErrorf("step %q: a positional argument is missing", s.verb)
		return ""
	}
	token := s.tokens[0]
	s.tokens = s.tokens[1:]
	return token
}

// readRemainingTokens returns the remaining tokens that are not options. Read flags first.
func (s *step) readRemainingTokens() []string {
	return s.takeMatchingTokens(func(token string) bool { return !strings.Contains(token, "=") })
}

func (s *step) readFlag(name string) bool {
	return len(s.takeMatchingTokens(func(token string) bool { return token == name })) > 0
}

// readOption returns the value of key=value, or "".
func (s *step) readOption(key string) string {
	tokens := s.takeMatchingTokens(func(token string) bool { return strings.HasPrefix(token, key+"=") })
	if len(tokens) == 0 {
		return ""
	}
	if len(tokens) > 1 {
		s.recordErrorf("duplicate option %s=", key)
	}
	return tokens[0][len(key)+1:]
}

func (s *step) parseInt(text string) int32 {
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		s.recordErrorf("%q is not a 32-bit integer", text)
	}
	return int32(n)
}

// readIntOption reads key=N. With a sign, N is relative to defaultValue.
func (s *step) readIntOption(key string, defaultValue int32) int32 {
	text := s.readOption(key)
	switch {
	case text == "":
		return defaultValue
	case text[0] == '+' || text[0] == '-':
		return defaultValue + s.parseInt(text)
	default:
		return s.parseInt(text)
	}
}

func (s *step) parseDuration(text string) time.Duration {
	d, err := time.ParseDuration(text)
	if err != nil {
		s.recordErrorf("%q is not a duration", text)
	}
	return d
}

func (s *step) readMillisOption(key string, defaultValue time.Duration) int32 {
	return int32(s.parseDuration(cmp.Or(s.readOption(key), defaultValue.String())).Milliseconds())
}

func (s *step) parseBroker(text string) int32 {
	id := s.parseInt(text)
	if id < 1 || id > Brokers {
		s.recordErrorf("broker id %s is outside [1, %d]", text, Brokers)
	}
	return id
}
