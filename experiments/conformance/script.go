package conformance

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

//go:embed scripts
var scriptFiles embed.FS

// A Script is a named list of steps, each one line of the script language.
type Script struct {
	Name  string
	Steps []string
}

// A Suite is the scripts of one file.
type Suite struct {
	Name    string
	Scripts []Script
}

// LoadSuites returns the embedded scripts that apply to a target.
func LoadSuites(target Target) ([]Suite, error) {
	files, err := fs.Glob(scriptFiles, "scripts/*.txt")
	if err != nil {
		return nil, err
	}
	var suites []Suite
	for _, file := range files {
		text, err := scriptFiles.ReadFile(file)
		if err != nil {
			return nil, err
		}
		scripts, err := ParseScripts(string(text), target)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		if len(scripts) > 0 {
			suites = append(suites, Suite{strings.TrimSuffix(path.Base(file), ".txt"), scripts})
		}
	}
	return suites, nil
}

// ParseScripts reads scripts, keeps the scripts and steps that apply to a target, and
// expands shorthands into the requests that the target's Java client sends.
func ParseScripts(text string, target Target) ([]Script, error) {
	var (
		scripts             []Script
		started, isSelected bool
	)
	protocol := fmt.Sprintf("v%d", target.Protocol)
	for i, line := range strings.Split(strings.TrimPrefix(text, "\uFEFF"), "\n") {
		line, _, _ = strings.Cut(line, "#")
		tokens := strings.Fields(line)
		if len(tokens) == 0 {
			continue
		}
		if tokens[0] == "==" {
			tags := tokens[min(2, len(tokens)):]
			variant := ""
			if len(tags) > 0 && variantSettings[tags[0]] != nil {
				variant, tags = tags[0], tags[1:]
			}
			tag := strings.Join(tags, " ")
			if len(tokens) == 1 || !slices.Contains([]string{"", "v1", "v2"}, tag) {
				return nil, fmt.Errorf("line %d: expected == NAME [VARIANT] [v1|v2], got %q", i+1, line)
			}
			isSelected = variant == target.Variant && (tag == "" || tag == protocol)
			started = true
			if isSelected {
				scripts = append(scripts, Script{Name: tokens[1]})
			}
			continue
		}
		if !started {
			return nil, fmt.Errorf("line %d: step %q precedes the first == NAME header", i+1, tokens[0])
		}
		applies := isSelected
		if len(tokens) > 1 && (tokens[0] == "v1:" || tokens[0] == "v2:") {
			applies, tokens = isSelected && tokens[0] == protocol+":", tokens[1:]
		}
		steps := expandShorthand(tokens, target.Protocol)
		if verb := parseStep(steps[0]).verb; requestBuilders[verb] == nil && actions[verb] == nil && !slices.Contains(controls, verb) {
			return nil, fmt.Errorf("line %d: unknown step %q", i+1, strings.Join(tokens, " "))
		}
		if applies {
			script := &scripts[len(scripts)-1]
			script.Steps = append(script.Steps, steps...)
		}
	}
	return scripts, nil
}

// expandShorthand returns the steps that the shorthand in tokens expands to. Under protocol v2 the
// broker adds partitions to the transaction, so the client sends no request for that.
func expandShorthand(tokens []string, protocol int) []string {
	if len(tokens) < 3 {
		return []string{strings.Join(tokens, " ")}
	}
	rest, subjects := strings.Join(tokens[1:], " "), tokens[1]+" "+tokens[2]
	switch tokens[0] {
	case "send":
		return []string{"add " + subjects, "produce " + rest}[protocol-1:]
	case "send-offsets":
		return []string{"add-offsets " + subjects, "txn-offset-commit " + rest}[protocol-1:]
	case "member":
		return []string{"join " + rest, "join " + subjects, "sync " + tokens[1]}
	}
	return []string{strings.Join(tokens, " ")}
}

// ListFaults lists the script's stops, kills and starts in order. A script with
// none can share a cluster with any other such script.
func (s Script) ListFaults() []string {
	var faults []string
	for _, line := range s.Steps {
		if step := parseStep(line); step.verb == "stop" || step.verb == "kill" || step.verb == "start" {
			faults = append(faults, step.verb+" "+step.readToken())
		}
	}
	return faults
}
