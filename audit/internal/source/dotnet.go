package source

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/txnsim/txnsim/audit/internal/syntax"
)

// toPascalCase converts a Java key or value to its name in Confluent's .NET client, which uses librdkafka's synonyms.
func toPascalCase(name string) string {
	dotNetNames := map[string]string{
		"max.in.flight.requests.per.connection": "max.in.flight", "retries": "message.send.max.retries", "delivery.timeout.ms": "message.timeout.ms",
	}
	words := splitWords(cmp.Or(dotNetNames[name], name))
	for i, word := range words {
		words[i] = strings.ToUpper(word[:1]) + word[1:]
	}
	return strings.Join(words, "")
}

// formatDotNetValue returns the member of the .NET client's enum for value, or value if it is a number or a boolean.
func formatDotNetValue(value string) string {
	if value == "true" || value == "false" || strings.HasPrefix(value, "-") {
		return value
	}
	return toPascalCase(value)
}

// getAppSettingsRank returns the precedence of e in .NET's default host: appsettings.json, then
// appsettings.ENVIRONMENT.json, then variables. It is 0 for any other file.
func getAppSettingsRank(e entry) int {
	name := strings.ToLower(filepath.Base(cmp.Or(e.embeddedFile, e.File)))
	switch {
	case e.format == syntax.Env:
		return rankVariable
	case name == "appsettings.json":
		return 1
	case strings.HasPrefix(name, "appsettings."):
		return 1 + rankProfileFile
	default:
		return 0
	}
}
