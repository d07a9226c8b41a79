package source

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/txnsim/txnsim/audit/internal/syntax"
	"github.com/txnsim/txnsim/internal/catalog"
)

var (
	// sqlToken matches a comment, a string, a name or any other character.
	sqlToken       = regexp.MustCompile("--.*|(?s:/\\*.*?\\*/)|'(?:[^']|'')*'|(?:`[^`]*`|[\\w.$])+|\\S")
	flinkSQLOption = regexp.MustCompile(`(?i)'connector(\.type)?'\s*=\s*'(upsert-)?kafka'`)
)

// flinkTable is a CREATE TABLE statement.
type flinkTable struct {
	name    string
	options []entry
}

// readFlinkSQL reads the options of each Kafka table that text, the content of file, creates.
func (r *reader) readFlinkSQL(file, text string) error {
	var tables []*flinkTable
	var current *flinkTable
	usedRoles := map[string]catalog.Roles{}
	var previous [2]string // the last two tokens
	line, lineOffset := 1, 0
	for _, bounds := range sqlToken.FindAllStringIndex(text, -1) {
		line += strings.Count(text[lineOffset:bounds[0]], "\n")
		lineOffset = bounds[0]
		token := text[bounds[0]:bounds[1]]
		if strings.HasPrefix(token, "/*+") && strings.Contains(token, "'properties.") {
			return &Unsupported{"a Flink SQL hint that overrides a table's properties", Location{file, line}}
		}
		if strings.HasPrefix(token, "--") || strings.HasPrefix(token, "/*") {
			continue
		}
		name := strings.ToLower(strings.ReplaceAll(token[strings.LastIndex(token, ".")+1:], "`", ""))
		keyword := strings.ToLower(previous[1])
		isDefinition := keyword == "table" && slices.Contains([]string{"create", "temporary", "replace"}, strings.ToLower(previous[0]))
		switch {
		case isDefinition:
			current = &flinkTable{name: name}
			tables = append(tables, current)
		case keyword == "exists" && current != nil && current.name == "if":
			current.name = name
		case token == ";":
			current = nil
		case keyword == "into" || keyword == "overwrite":
			usedRoles[name] |= producer
		case keyword == "from" || keyword == "join" || keyword == "table" && previous[0] == "(":
			usedRoles[name] |= consumer
		case keyword == "=" && token[0] == '\'' && strings.HasPrefix(previous[0], "'"):
			e := entry{key: strings.Trim(previous[0], "'"), value: strings.Trim(token, "'"), Location: Location{file, line}, format: syntax.Properties, separator: " = ", quote: "'"}
			if current == nil && strings.HasPrefix(e.key, "properties.") {
				return &Unsupported{"a Flink SQL statement other than CREATE TABLE that sets properties", e.Location}
			}
			if current != nil {
				e.owner = fmt.Sprint(file, "#", len(tables))
				current.options = append(current.options, e)
			}
		}
		previous = [2]string{previous[1], token}
	}
	return r.addFlinkTables(tables, usedRoles)
}

// addFlinkTables adds a client for each role of each Kafka table: the roles in which the statements use it, or else those that its options show.
func (r *reader) addFlinkTables(tables []*flinkTable, usedRoles map[string]catalog.Roles) error {
	var set applicationSet
	for _, table := range tables {
		isKafkaTable := slices.ContainsFunc(table.options, func(e entry) bool { return flinkSQLOption.MatchString("'" + e.key + "'='" + e.value + "'") })
		hasInheritedConnector := !slices.ContainsFunc(table.options, func(e entry) bool { return strings.HasPrefix(strings.ToLower(e.key), "connector") })
		if hasInheritedConnector && len(table.options) > 0 {
			return &Unsupported{"a Flink table that takes its connector from another table or a catalog", table.options[0].Location}
		}
		if !isKafkaTable {
			continue
		}
		matches := r.matchScopes(flink, table.options)
		ids := flink.splitRoles("", usedRoles[table.name])
		if len(ids) == 0 {
			ids = flink.listClients(matches)
		}
		if len(ids) == 0 {
			ids = flink.splitRoles("", both)
		}
		for _, id := range ids {
			if err := r.addFrameworkClient(&set, flink, id, matches, " "+table.name); err != nil {
				return err
			}
		}
		r.usedFiles[table.options[0].File] = true
	}
	r.Applications = append(r.Applications, set.pairClients()...)
	return nil
}
