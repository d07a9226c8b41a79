package audit

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/txnsim/txnsim/audit/internal/clients"
	"github.com/txnsim/txnsim/audit/internal/source"
	"github.com/txnsim/txnsim/internal/catalog"
	"github.com/txnsim/txnsim/model/config"
)

// applySetting stores setting in s.given, unless overrides has its key. It resolves the
// value only if the key is modelled, so that no secret is read.
func (s *setup) applySetting(setting source.Setting, overrides config.Settings) error {
	if _, overridden := overrides[setting.Key]; !overridden && s.isAmbiguousTopicSetting(setting) {
		return fmt.Errorf("%v: %s is a setting of a topic, and has an effect in a client's file only if the application creates the topic: give the topic's value with --set %s=VALUE", setting.Location, setting.Name(), setting.Key)
	}
	key, isModelled := s.resolveKey(setting)
	if !isModelled || key == versionKey { // applyVersion has read the version
		return nil
	}
	if _, overridden := overrides[key]; overridden {
		return nil
	}
	value, err := setting.ResolveValue()
	isIdentity := clients.IsIdentityKey(key)
	isCleared := err == nil && value == "" && (isIdentity || s.client == clients.Spring || s.application.Framework != "")
	switch {
	case isCleared:
		delete(s.given, key)
		delete(s.origins, key)
		return nil
	case strings.EqualFold(value, "null"):
		return fmt.Errorf("%v: %s: Kafka reads null as the text \"null\", though its logs print an unset key that way: remove the line, or give the value", setting.Location, setting.Name())
	case isIdentity:
		s.recordValue(key, setting.Instance, "given")
		s.given[key], s.origins[key] = "given", setting
		return nil
	case err != nil:
		return fmt.Errorf("%v: %s: %w", setting.Location, setting.Name(), err)
	}
	lowerCaseValue := strings.ToLower(value)
	isLegacyResetPolicy := lowerCaseValue == "smallest" || lowerCaseValue == "largest"
	if s.usesJavaClient() && isLegacyResetPolicy {
		s.addNote(setting.Location, "today's Java client rejects %s. Write %s, which the audit reads it as.", lowerCaseValue, s.client.NormalizeValue(key, value))
	}
	value = s.convertToMillis(setting, s.client.NormalizeValue(key, value))
	s.recordValue(key, setting.Instance, value)
	if earlier, ok := s.origins[key]; ok && s.given[key] != value {
		switch {
		case s.hasLowerPrecedence(setting, earlier):
			return nil
		case !setting.Overrides(earlier):
			return fmt.Errorf("%v: %s differs from that at %v: audit the two separately, or choose with --set %s=VALUE", setting.Location, setting.Name(), earlier.Location, key)
		}
	}
	s.given[key], s.origins[key] = value, setting
	return nil
}

// isAmbiguousTopicSetting reports whether setting is a topic setting in a client's file that resolveKey would drop, and that the
// application may use to create its topic: it is under the application's own prefix, or is a replication factor.
func (s *setup) isAmbiguousTopicSetting(setting source.Setting) bool {
	isDropped := setting.IgnoredByComponent && catalog.RoleOf(setting.Key) == catalog.Topic && catalog.IsModelled(setting.Key) && s.configuredRoles&catalog.Servers != 0
	return isDropped && (setting.IsForwarded || setting.Key == replicasKey)
}

// retentionUnits are the broker's retention keys, in descending order of precedence.
var retentionUnits = []struct {
	name string
	ms   int64
}{{"log.retention.ms", 1}, {"log.retention.minutes", 60_000}, {"log.retention.hours", 3_600_000}}

// findRetentionUnit returns the index of name in retentionUnits, or -1.
func findRetentionUnit(name string) int {
	for i, unit := range retentionUnits {
		if unit.name == name {
			return i
		}
	}
	return -1
}

// convertToMillis converts the value of log.retention.minutes or log.retention.hours
// to milliseconds. It returns any other value unchanged.
func (s *setup) convertToMillis(setting source.Setting, value string) string {
	unitIndex := findRetentionUnit(setting.Name())
	count, err := strconv.ParseInt(value, 10, 32)
	if err != nil || unitIndex <= 0 {
		return value
	}
	return strconv.FormatInt(max(count*retentionUnits[unitIndex].ms, -1), 10)
}

// hasLowerPrecedence reports whether Kafka ignores setting in favour of earlier, which is a synonym of it.
func (s *setup) hasLowerPrecedence(setting, earlier source.Setting) bool {
	isIgnored := func(x source.Setting) bool { return s.usesJavaClient() && clients.GetJavaName(x.Name()) != x.Name() }
	return findRetentionUnit(setting.Name()) > findRetentionUnit(earlier.Name()) || isIgnored(setting) && !isIgnored(earlier)
}

func (s *setup) usesJavaClient() bool {
	return s.client == clients.Java || s.client == clients.Spring || s.client == clients.OldJava
}

// resolveKey returns the simulator's key for setting. If isModelled is false, it
// records any reason in s.notes or s.unmodelled.
func (s *setup) resolveKey(setting source.Setting) (key string, isModelled bool) {
	role, name := catalog.RoleOf(setting.Key), setting.Name()
	switch {
	case role == 0 || setting.Key == clients.AckMode:
		return setting.Key, true
	case name == "" || setting.Shared && role&s.simulatedRoles == 0:
		return "", false
	case findRetentionUnit(name) >= 0:
		return retentionKey, true
	}
	key = setting.Key
	if role&catalog.Clients != 0 {
		key = strings.TrimSuffix(setting.Key, name) + clients.GetJavaName(name)
		if !s.checkClientKey(setting) {
			return "", false
		}
	}
	if !catalog.IsModelled(key) {
		if !slices.Contains(s.unmodelled, name) && !setting.IsEffective {
			s.unmodelled = append(s.unmodelled, name)
		}
		return "", false
	}
	if setting.IgnoredByComponent {
		roleName := strings.Join(role.Names(), "")
		isServerConfigured := role&catalog.Servers != 0 && s.configuredRoles&catalog.Servers != 0
		if s.configuredRoles&role != 0 || isServerConfigured {
			s.addNote(setting.Location, "%s is a setting of a %s, and has no effect in this file.", name, roleName)
			return "", false
		}
		s.addNote(setting.Location, "%s is a setting of a %s, and has no effect in this file. The audit assumes that the %s has it too.", name, roleName, roleName)
	}
	return key, true
}

// checkClientKey reports whether setting applies to s.client. It adds a note for a
// key of another library, or of an obsolete client.
func (s *setup) checkClientKey(setting source.Setting) bool {
	name, javaName := setting.Name(), clients.GetJavaName(setting.Name())
	k, _ := catalog.FindKey(name, false)
	isSimulated := catalog.IsModelled(setting.Key)
	isLibrdkafka := s.client == clients.Librdkafka
	switch {
	case isLibrdkafka && name == "auto.commit.enable":
		s.addNote(setting.Location, "librdkafka's group consumer ignores auto.commit.enable. Write enable.auto.commit.")
		return false
	case isLibrdkafka && k.Librdkafka == 0 && isSimulated && setting.Key != clients.CommitTrigger:
		s.addNote(setting.Location, "librdkafka has no setting %s, so it is ignored.", name)
		return false
	case !s.usesJavaClient() || k.Java&catalog.Clients != 0:
		return true
	case javaName != name && k.Scala == 0 && k.Librdkafka != 0:
		s.addNote(setting.Location, "the Java client has no setting %s, so it is ignored. Write %s.", name, javaName)
		return false
	case javaName != name:
		s.addNote(setting.Location, "today's Java client ignores %s. Write %s, which the audit reads it as.", name, javaName)
	case clients.DescribeReplacement(name) != "":
		s.addNote(setting.Location, "today's Java client ignores %s: %s.", name, clients.DescribeReplacement(name))
	case isSimulated:
		s.addNote(setting.Location, "the Java client has no setting %s, so it is ignored.", name)
		return false
	}
	return true
}
