package audit

import (
	"slices"

	"github.com/txnsim/txnsim/audit/internal/source"
	"github.com/txnsim/txnsim/internal/catalog"
)

// formatFix returns a Fix with the file, line and text of each change, in that file's syntax.
func (s *setup) formatFix(changes []settingChange, app string) *Fix {
	fix := &Fix{App: app, Changes: []Change{}}
	for _, change := range changes {
		c := Change{Key: change.key, Value: change.value, InCode: s.client.FormatAPICall(change.key, change.value)}
		role := catalog.RoleOf(change.key)
		setting, isInFile := s.origins[change.key]
		anchor, hasAnchor := s.anchorSettings[role]
		_, isGiven := s.given[change.key]
		c.IsOnController = isInFile && isDedicatedController(setting.Instance) && slices.Contains(s.keysFromController, change.key)
		isEditable := isInFile && !setting.IgnoredByComponent && setting.FormatAssignment("") != "" && findRetentionUnit(setting.Name()) < 1
		switch {
		case c.IsOnController && isControllerDefault(setting):
			c.File = setting.File
			c.Text = setting.FormatAssignment(change.value)
		case isEditable:
			c.File, c.Line = setting.File, setting.Line
			c.Text = setting.FormatAssignment(formatValue(setting.Name(), change.value))
		case isInFile && role == 0:
			c.File, c.Line = setting.File, setting.Line
		case !isGiven && s.application.Parameters[change.key].File != "":
			parameter := s.application.Parameters[change.key]
			c.File, c.Text = parameter.File, parameter.FormatAssignment(change.value)
		case hasAnchor && (isInFile || !isGiven):
			c.File = anchor.File
			c.Text = anchor.FormatSibling(change.key[len(role.Names()[0])+1:], change.value)
		}
		fix.Changes = append(fix.Changes, c)
	}
	return fix
}

// isControllerDefault reports whether setting is the default of a key that its controller omits, and so has no line.
func isControllerDefault(setting source.Setting) bool {
	value, _ := setting.ResolveValue() // applySetting has reported any error
	return value == getKafkaDefault(setting.Key) && setting.Location == setting.Instance.NewDefault(setting.Name(), value).Location
}

// formatValue returns value in the syntax of the key called name: the synonyms of acks take -1 for all.
func formatValue(name, value string) string {
	if value == "all" && name != "acks" {
		return "-1"
	}
	return value
}
