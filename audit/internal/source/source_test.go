package source

import (
	"os"
	"path/filepath"
	"testing"
)

func readInput(t *testing.T, name, text string) *Input {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	input, err := Read([]string{path}, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	return input
}

func TestFormatSiblingUsesDotNetNames(t *testing.T) {
	setting := readInput(t, "appsettings.json", `{"Kafka": {"Producer": {"Acks": "All"}}}`).Settings[0]
	for name, expected := range map[string]string{
		"enable.idempotence":                    "Kafka.Producer.EnableIdempotence: 1",
		"max.in.flight.requests.per.connection": "Kafka.Producer.MaxInFlight: 1",
	} {
		if actual := setting.FormatSibling(name, "1"); actual != expected {
			t.Errorf("FormatSibling(%q) = %q, expected %q", name, actual, expected)
		}
	}
}

func TestNewDefaultUsesControllerVariableSyntax(t *testing.T) {
	input := readInput(t, "compose.yml", "services:\n  quorum:\n    environment:\n    - KAFKA_CFG_PROCESS_ROLES=controller")
	setting := input.Instances[0].NewDefault("min.insync.replicas", "1")
	const expected = "KAFKA_CFG_MIN_INSYNC_REPLICAS=2"
	if actual := setting.FormatAssignment("2"); actual != expected || setting.Line != 4 {
		t.Errorf("FormatAssignment = %q at line %d, expected %q at line 4", actual, setting.Line, expected)
	}
}
