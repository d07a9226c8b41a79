// Package source extracts the Kafka settings from configuration files: Java and
// librdkafka properties, the files of application frameworks, environment variables, deployment
// descriptors, start-up logs and the output of Kafka's tools. It records the syntax of each setting, so that a fix can be
// formatted the same way.
package source

import (
	"fmt"
	"slices"
	"strings"

	"github.com/txnsim/txnsim/internal/catalog"
)

// Location is a line of a file. Line is 0 for the whole file.
type Location struct {
	File string
	Line int
}

func (p Location) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Note is a warning or an assumption about the input files, independent of any search.
type Note struct {
	Location Location
	Text     string
}

func (n Note) String() string {
	if n.Location.File == "" {
		return n.Text
	}
	return n.Location.String() + ": " + n.Text
}

// Setting is one Kafka setting in a file.
type Setting struct {
	// Key is its role and its name, such as "producer.request.required.acks".
	Key string
	Location
	// Shared is set if the file does not indicate whether the setting is for the producer or the consumer.
	Shared bool
	// IgnoredByComponent is set if the component that the file configures does not read this key.
	IgnoredByComponent bool
	// Topic is the name of the topic that has the setting, or "" if it is not for one named topic.
	Topic string
	// Instance is the node or client to which the setting applies, or nil if it applies to all.
	Instance *Instance
	// IsForwarded is set if it is under an application's own prefix with no role, so that its target client depends on the application's code.
	IsForwarded bool
	// IsDotNet is set if the key is a property name of Confluent's .NET client, or is in an appsettings file.
	IsDotNet bool
	// IsEffective is set if a running client or cluster reported the value, which then overrides that of a file.
	IsEffective bool

	rawValue            string
	resolve             func(string) (string, error)
	assignmentPrefix    string                    // the key as written, with its separator
	formatSiblingPrefix func(name string) string  // returns the assignmentPrefix of another key in the same file
	formatValue         func(value string) string // if not nil, returns value in the file's syntax
	owner               string                    // the file or service, within which a later line overrides an earlier one
	rank                int                       // the precedence within a framework or among effective settings, or 0 for other sources
	variable            string                    // the normalized name of the variable that gives a kafka.version
	hasRole             bool                      // the key's prefix names the role
}

// Name returns the key without its role.
func (s Setting) Name() string {
	_, name, _ := strings.Cut(s.Key, ".")
	return name
}

// ResolveValue expands placeholders and converts units. Do not call it for a secret.
func (s Setting) ResolveValue() (string, error) {
	if s.resolve == nil {
		return s.rawValue, nil
	}
	return s.resolve(s.rawValue)
}

// FormatAssignment returns the line that assigns value to this setting, in its file's syntax.
func (s Setting) FormatAssignment(value string) string {
	if s.formatValue != nil {
		value = s.formatValue(value)
	}
	return s.assignmentPrefix + value
}

// FormatSibling returns the line that assigns value to the key name of the same role, in
// this file's syntax. It returns "" if the file cannot have that key.
func (s Setting) FormatSibling(name, value string) string {
	if s.formatSiblingPrefix == nil {
		return ""
	}
	s.assignmentPrefix = s.formatSiblingPrefix(name)
	return s.FormatAssignment(value)
}

// Overrides reports whether s, which comes later in Input.Settings, is known to take precedence over earlier.
func (s Setting) Overrides(earlier Setting) bool {
	isLaterLine := s.owner == earlier.owner && (s.hasRole || !earlier.hasRole)
	return isLaterLine || s.rank > earlier.rank && (earlier.rank > 0 || s.IsEffective)
}

// Input is the result of Read.
type Input struct {
	// Settings are in rising order of precedence.
	Settings []Setting
	Notes    []Note
	// Applications are the clients whose settings are not among Settings, since each is audited separately.
	Applications []*Application
	// Spring is the first of Spring Boot's Kafka properties, if there is any.
	Spring Location
	// Profiles are Spring Boot's active profiles.
	Profiles []string
	// Instances are the nodes and clients that have settings of their own.
	Instances []*Instance
	// Unread lists the lines that can affect the simulation and are not among Settings.
	Unread []Unread
	// Assumptions describe the values that were assumed for inputs that the files omit.
	Assumptions []Note
	// OtherServices are the Compose services and containers that run a framework that is not modelled. None of their settings is read.
	OtherServices []*Unsupported
	// BrokerList is the first "brokers" key beside a client's settings. The Java client has no such key.
	BrokerList Location
}

// HasOwnClient reports whether Settings configure a client besides those of Applications.
func (input *Input) HasOwnClient() bool {
	return slices.ContainsFunc(input.Settings, func(s Setting) bool {
		return catalog.RoleOf(s.Key)&catalog.Clients != 0 && !s.Shared && !s.IgnoredByComponent
	})
}

// SelectApplication returns a copy of input whose only client settings are those of a.
func (input *Input) SelectApplication(a *Application) *Input {
	selected := *input
	selected.Spring, selected.BrokerList = Location{}, Location{}
	cluster := slices.DeleteFunc(slices.Clone(input.Settings), func(s Setting) bool { return catalog.RoleOf(s.Key)&catalog.Clients != 0 })
	selected.Settings = slices.Concat(cluster, a.Settings)
	sortByRank(selected.Settings)
	return &selected
}

func sortByRank(settings []Setting) {
	slices.SortStableFunc(settings, func(a, b Setting) int { return a.rank - b.rank })
}
