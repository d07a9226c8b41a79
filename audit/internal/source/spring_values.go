package source

import (
	"cmp"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// This file converts the values of Spring Boot's typed fields to Kafka's units.

var quantityPattern = regexp.MustCompile(`^\+?(\d{1,9})\s*([a-z]*)$`)

// applyUnit multiplies a value such as "16KB" by its factor in units, and reports whether value is valid.
func applyUnit(value string, units map[string]int64) (string, bool) {
	m := quantityPattern.FindStringSubmatch(strings.ToLower(value))
	if m == nil || units[m[2]] == 0 {
		_, err := strconv.ParseInt(value, 10, 64)
		return value, err == nil
	}
	n, _ := strconv.ParseInt(m[1], 10, 64)
	return strconv.FormatInt(n*units[m[2]], 10), true
}

// parseDuration converts a value such as 500, 30s, 1d or PT1M30S to milliseconds.
func parseDuration(value string) (string, error) {
	if ms, ok := applyUnit(value, map[string]int64{"d": 24 * time.Hour.Milliseconds()}); ok {
		return ms, nil
	}
	d, err := time.ParseDuration(strings.TrimPrefix(strings.ToLower(value), "pt"))
	if err != nil {
		return "", errors.New("expected a duration, such as 500ms, 30s or PT1M")
	}
	return strconv.FormatInt(d.Milliseconds(), 10), nil
}

// parseDataSize converts a value such as 16384 or 16KB to bytes.
func parseDataSize(value string) (string, error) {
	if bytes, ok := applyUnit(value, map[string]int64{"b": 1, "kb": 1 << 10, "mb": 1 << 20, "gb": 1 << 30}); ok {
		return bytes, nil
	}
	return "", errors.New("expected a size, such as 16384 or 16KB")
}

func parseSpringBool(value string) (string, error) {
	words := map[string]string{"on": "true", "yes": "true", "1": "true", "off": "false", "no": "false", "0": "false"}
	return cmp.Or(words[strings.ToLower(value)], value), nil
}
