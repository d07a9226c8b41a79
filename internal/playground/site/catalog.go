package site

import (
	"fmt"
	"io/fs"
	"strings"

	"github.com/txnsim/txnsim"
)

// catalog is the content of the start page, which is displayed before the simulator has loaded.
type catalog struct {
	Lessons  []lesson          `json:"lessons"`
	Patterns []scenarioSummary `json:"patterns"`
	Failures []scenarioSummary `json:"failures"`
}

type scenarioSummary struct {
	Name   string `json:"name"`
	About  string `json:"about"`
	Source string `json:"source"`
}

// buildCatalog lists the built-in scenarios, and the numbered Markdown files of lessonFiles.
func buildCatalog(lessonFiles fs.FS) (*catalog, error) {
	c := &catalog{}
	for _, name := range txnsim.Builtins() {
		scenario := txnsim.Builtin(name)
		summary := scenarioSummary{Name: name, About: scenario.About, Source: scenario.Source}
		if strings.HasPrefix(name, "failures/") {
			c.Failures = append(c.Failures, summary)
		} else {
			c.Patterns = append(c.Patterns, summary)
		}
	}
	contents, err := fs.ReadFile(lessonFiles, "README.md")
	if err != nil {
		return nil, fmt.Errorf("docs/lessons: %w (run the command in the root of the repository)", err)
	}
	paths, _ := fs.Glob(lessonFiles, "[0-9]*.md") // the pattern is valid
	for _, path := range paths {
		text, err := fs.ReadFile(lessonFiles, path)
		if err != nil {
			return nil, err
		}
		parsed, err := parseLesson(strings.TrimSuffix(path, ".md"), string(text))
		if err != nil {
			return nil, fmt.Errorf("docs/lessons/%s: %w", path, err)
		}
		parsed.Question = findQuestion(string(contents), path)
		c.Lessons = append(c.Lessons, parsed)
	}
	return c, nil
}
