package audit

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/txnsim/txnsim/model/config"
)

var (
	badValuePattern  = regexp.MustCompile(`bad value ("(?:[^"\\]|\\.)*")`)
	shortWordPattern = regexp.MustCompile(`^"[\w.,+-]{0,20}"$`)
)

// wrapWithLocation adds the file and line to a *config.Error. An invalid value is quoted
// only if it is one short word: a longer one may include a secret from a continuation line.
func (s *setup) wrapWithLocation(err error) error {
	configErr, ok := errors.AsType[*config.Error](err)
	if !ok {
		return err
	}
	reason := configErr.Reason
	if m := badValuePattern.FindStringSubmatch(reason); m != nil && !shortWordPattern.MatchString(m[1]) {
		reason = strings.Replace(reason, m[0], "bad value", 1)
	}
	if setting, ok := s.origins[configErr.Key]; ok {
		return fmt.Errorf("%v: %s: %s", setting.Location, setting.Name(), reason)
	}
	if _, isGiven := s.given[configErr.Key]; !isGiven {
		// The key has no line, so use that of a setting which the reason names.
		location := ""
		for _, key := range slices.Sorted(maps.Keys(s.origins)) {
			_, name, _ := strings.Cut(key, ".")
			if location == "" && strings.Contains(reason, name) {
				location = fmt.Sprint(s.origins[key].Location) + ": "
			}
		}
		return fmt.Errorf("%s%s, which the files leave at its default: %s", location, configErr.Key, reason)
	}
	return fmt.Errorf("--set %s: %s", configErr.Key, reason)
}
