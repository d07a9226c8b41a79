package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var updateDocs = flag.Bool("update", false, "rewrite the outputs and SVG files in the docs")

const updateHint = "go test ./cmd/txnsim -run Docs -update"

// TestDocsCommandsMatchDocumentedOutput runs the commands of each page in order, in a separate temporary directory.
//
//   - A console block holds "$ txnsim ..." commands, each followed by its output,
//     in which a line of "..." matches any lines. Globs are expanded.
//   - <!-- $ txnsim ... --> is a command whose output is not shown.
//   - <!-- with: A B --> copies those files, with paths relative to the page, into the directory.
//   - A command's --svg output must equal the file at that path, relative to the page.
//   - <!-- says: A | B --> requires those phrases, in that order, in the last
//     command's output. A * in a phrase matches any part of a line.
//
// -update changes neither a verdict nor a phrase, because the surrounding text depends on them.
func TestDocsCommandsMatchDocumentedOutput(t *testing.T) {
	lessons, _ := filepath.Glob("../../docs/lessons/*.md")
	for _, path := range append(lessons, "../../README.md", "../../docs/audit.md") {
		t.Run(strings.TrimPrefix(path, "../../"), func(t *testing.T) { checkPage(t, path) })
	}
}

var (
	directivePattern = regexp.MustCompile("(?ms)^```console\n(.*?)^```$|^<!-- \\$ (.*?) -->$|^<!-- says: (.*?) -->$|^<!-- with: (.*?) -->$")
	promptPattern    = regexp.MustCompile(`(?m)^\$ (?:.*\\\n)*.*\n`)
	wallTimePattern  = regexp.MustCompile(`(, in|simulated in) [0-9][0-9.hmµs]*s`)
)

// docPage is a document whose commands are being run.
type docPage struct {
	*testing.T
	dir     string
	command string // the most recent command
	output  string
}

// checkPage executes the directives of the page at path. With -update it rewrites outdated output.
func checkPage(t *testing.T, path string) {
	path, err := filepath.Abs(path)
	if err != nil {
		t.Fatal(err)
	}
	p := &docPage{T: t, dir: filepath.Dir(path)}
	text := p.readFile(path)
	t.Chdir(t.TempDir())
	updated := directivePattern.ReplaceAllStringFunc(text, func(match string) string {
		m := directivePattern.FindStringSubmatch(match)
		switch {
		case m[2] != "":
			p.runCommand(m[2])
		case m[3] != "":
			missing := findFirstMissingPhrase(p.output, m[3])
			if missing != "" {
				t.Errorf("expected the phrase %q in the output of %s, got:\n%s", missing, p.command, p.output)
			}
		case m[4] != "":
			for file := range strings.FieldsSeq(m[4]) {
				p.writeFile(filepath.Base(file), p.readFile(filepath.Join(p.dir, file)))
			}
		default:
			return "```console\n" + p.runConsoleBlock(m[1]) + "```"
		}
		return match
	})
	// The page is read again, because it may have been modified during the test.
	if *updateDocs && updated != text && p.readFile(path) == text {
		p.writeFile(path, updated)
	}
}

// runConsoleBlock runs the commands of a console block, and returns the block with current output.
func (p *docPage) runConsoleBlock(block string) string {
	commands := promptPattern.FindAllString(block, -1)
	outputs := promptPattern.Split(block, -1)
	if len(commands) == 0 || outputs[0] != "" {
		p.Fatalf("a console block must start with a command:\n%s", block)
	}
	var updated strings.Builder
	for i, command := range commands {
		documented := outputs[i+1]
		p.runCommand(command[len("$ "):])
		if !matchesOutput(documented, p.output) {
			current := buildExcerpt(documented, p.output)
			if *updateDocs && hasSameVerdict(documented, current) {
				documented = current
			} else {
				p.Errorf("%s\nis documented with:\n%s\nbut prints:\n%s\nUnless the verdict differs, run: %s", p.command, documented, p.output, updateHint)
			}
		}
		updated.WriteString(command + documented)
	}
	return updated.String()
}

// runCommand expands the globs in command, runs it, and stores its standard output.
func (p *docPage) runCommand(command string) {
	words := strings.Fields(strings.ReplaceAll(command, "\\\n", " "))
	p.command = strings.Join(words, " ")
	if len(words) == 0 || filepath.Base(words[0]) != "txnsim" || strings.ContainsAny(p.command, `"'$|<>;&#`) {
		p.Fatalf("%s: expected a txnsim command with no shell syntax", p.command)
	}
	var args []string
	for _, word := range words[1:] {
		paths, _ := filepath.Glob(word)
		if len(paths) > 0 {
			args = append(args, paths...)
		} else {
			args = append(args, word)
		}
	}
	var stdout, stderr strings.Builder
	if executeCommandLine(p.Context(), args, &stdout, &stderr) == exitBadInput {
		p.Fatalf("%s\n%s", p.command, &stderr)
	}
	p.output = stdout.String()
	if i := slices.Index(args, "--svg"); i >= 0 {
		p.compareImage(args[i+1])
	}
}

// compareImage requires that the rendered file at imagePath equals the one in the docs. With -update it
// overwrites that file.
func (p *docPage) compareImage(imagePath string) {
	rendered := p.readFile(imagePath)
	path := filepath.Join(p.dir, imagePath)
	if *updateDocs {
		p.writeFile(path, rendered)
	} else if p.readFile(path) != rendered {
		p.Errorf("%s differs from the output of %s. Run: %s", imagePath, p.command, updateHint)
	}
}

func (p *docPage) readFile(path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		p.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func (p *docPage) writeFile(path, text string) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		p.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		p.Fatal(err)
	}
}

// splitAtEllipses splits documented output at the lines that consist of "...".
func splitAtEllipses(documented string) [][]string {
	all := [][]string{nil}
	for line := range strings.Lines(documented) {
		if strings.TrimSpace(line) == "..." {
			all = append(all, nil)
		} else {
			all[len(all)-1] = append(all[len(all)-1], line)
		}
	}
	return all
}

// matchesOutput reports whether output equals documented, ignoring wall times and elided lines.
func matchesOutput(documented, output string) bool {
	var patterns []string
	for _, part := range splitAtEllipses(wallTimePattern.ReplaceAllString(documented, "$1")) {
		patterns = append(patterns, regexp.QuoteMeta(strings.Join(part, "")))
	}
	return regexp.MustCompile("^" + strings.Join(patterns, `(?:.*\n)*`) + "$").MatchString(wallTimePattern.ReplaceAllString(output, "$1"))
}

// buildExcerpt elides output in the same positions as documented: each part begins and ends at a similar line.
func buildExcerpt(documented, output string) string {
	lines := slices.Collect(strings.Lines(output))
	documentedParts := splitAtEllipses(documented)
	var updated []string
	for i, part := range documentedParts {
		from, to := 0, len(lines)
		if i > 0 && len(part) > 0 {
			from = findNearestSimilarLine(lines, part[0], 0)
		}
		switch {
		case len(part) == 0 && len(documentedParts) > 1:
			to = 0
		case i < len(documentedParts)-1:
			to = min(to, from+findNearestSimilarLine(lines[from:], part[len(part)-1], len(part)-1)+1)
		}
		updated = append(updated, strings.Join(lines[from:to], ""))
		lines = lines[to:]
	}
	return strings.Join(updated, "...\n")
}

var numberPattern = regexp.MustCompile(`[0-9][0-9,.]*`)

// findNearestSimilarLine returns the index nearest to index of a line whose first three words, ignoring
// numbers, equal those of referenceLine. It returns index if there is none.
func findNearestSimilarLine(lines []string, referenceLine string, index int) int {
	getPrefix := func(line string) string {
		words := strings.Fields(numberPattern.ReplaceAllString(line, ""))
		return fmt.Sprint(words[:min(3, len(words))])
	}
	for distance := range len(lines) + index {
		for _, i := range []int{index + distance, index - distance} {
			if i >= 0 && i < len(lines) && getPrefix(lines[i]) == getPrefix(referenceLine) {
				return i
			}
		}
	}
	return index
}

var verdictLinePattern = regexp.MustCompile(`(?m)^(OK|UNDECIDED|VIOLATED)\b[^:\n]*`)

// hasSameVerdict reports whether documented has no verdict line, or the same verdict as output.
func hasSameVerdict(documented, output string) bool {
	documentedVerdict := verdictLinePattern.FindString(documented)
	return documentedVerdict == "" || documentedVerdict == verdictLinePattern.FindString(output)
}

// findFirstMissingPhrase returns the first of the |-separated phrases that output does not contain in order,
// or "".
func findFirstMissingPhrase(output, phrases string) string {
	for phrase := range strings.SplitSeq(phrases, "|") {
		phrase = strings.Join(strings.Fields(phrase), " ")
		bounds := regexp.MustCompile(strings.ReplaceAll(regexp.QuoteMeta(phrase), `\*`, ".*?")).FindStringIndex(output)
		if bounds == nil {
			return phrase
		}
		output = output[bounds[1]:]
	}
	return ""
}

func TestDocsOutputMatchingAndExcerpts(t *testing.T) {
	const output = "VIOLATED no-loss: record 7\n\n1s a sends 7\n2s b crashes\nFound in run 3, in 1.5s.\nSee it\n"
	for _, c := range []struct {
		documented, updated string // updated is empty if documented matches
	}{
		{documented: output},
		{documented: "...\n2s b crashes\nFound in run 3, in 20ms.\n...\n"},
		{"", output},
		{"VIOLATED no-loss: record 7\n", output},
		{"VIOLATED no-loss: record 8\n...\n", "VIOLATED no-loss: record 7\n...\n"},
		{"...\n9s a sends 8\nFound in run 1,004, in 1s.\n...\n", "...\n1s a sends 7\n2s b crashes\nFound in run 3, in 1.5s.\n...\n"},
	} {
		got := matchesOutput(c.documented, output)
		if got != (c.updated == "") {
			t.Errorf("matchesOutput(%q) = %v", c.documented, got)
		}
		excerpt := buildExcerpt(c.documented, output)
		if c.updated != "" && excerpt != c.updated {
			t.Errorf("buildExcerpt(%q) = %q, expected %q", c.documented, excerpt, c.updated)
		}
	}
	if hasSameVerdict("OK: none\n", output) || hasSameVerdict("VIOLATED atomic: 7\n", output) || !hasSameVerdict("VIOLATED no-loss: 8\n", output) {
		t.Error("expected hasSameVerdict to ignore the record and compare the verdict and guarantee")
	}
	if findFirstMissingPhrase(output, "a * 7 | crashes") != "" || findFirstMissingPhrase(output, "crashes | sends") != "sends" {
		t.Error("expected findFirstMissingPhrase to match phrases in order")
	}
}
