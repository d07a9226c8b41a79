package site

import (
	"regexp"
	"strings"
)

// lesson is a page of the course, divided into the stages Predict, Try and Repair.
type lesson struct {
	Name  string `json:"name"`
	Title string `json:"title"`
	// Question is the lesson's entry in the course's table of contents.
	Question string  `json:"question"`
	Stages   []stage `json:"stages"`
	// Failure and Repair are the first searches of those stages. Failure is nil if the lesson needs Go code.
	Failure *command `json:"failure"`
	Repair  *command `json:"repair"`
}

type stage struct {
	Title  string  `json:"title"`
	Blocks []block `json:"blocks"`
}

// block is either rendered text, or a command that the playground can execute.
type block struct {
	HTML    string   `json:"html,omitempty"`
	Command *command `json:"command,omitempty"`
}

var (
	consoleBlockPattern = regexp.MustCompile("(?ms)^```console\n.*?^```$")
	promptPattern       = regexp.MustCompile(`(?m)^\$ ((?:.*\\\n)*.*)`)
	// The playground displays its own diagram, and needs no link to itself.
	omittedLinePattern = regexp.MustCompile(`(?m)^(!\[.*|\[.*#lesson=.*|<!--.*-->)$`)
)

const exerciseNote = "## Exercise\n\n> This exercise is Go code, so it needs a clone of the repository.\n"

func parseLesson(name, text string) (lesson, error) {
	heading, text, _ := strings.Cut(text, "\n")
	text = omittedLinePattern.ReplaceAllString(text, "")
	text = strings.Replace(text, "## Exercise\n", exerciseNote, 1)
	predictText, text, _ := strings.Cut(text, "\n## Run\n")
	tryText, repairText, _ := strings.Cut(text, "\n## Repair\n")

	l := lesson{Name: name, Title: strings.TrimPrefix(heading, "# ")}
	for _, section := range []struct{ title, text string }{{"Predict", predictText}, {"Try", tryText}, {"Repair", repairText}} {
		blocks, err := parseBlocks(section.text)
		if err != nil {
			return lesson{}, err
		}
		l.Stages = append(l.Stages, stage{Title: section.title, Blocks: blocks})
	}
	l.Failure = l.Stages[1].findFirstSearch()
	l.Repair = l.Stages[2].findFirstSearch()
	return l, nil
}

// parseBlocks renders text, and replaces each console block by its commands, without their output.
func parseBlocks(text string) ([]block, error) {
	consoleBlocks := consoleBlockPattern.FindAllString(text, -1)
	var blocks []block
	for i, prose := range consoleBlockPattern.Split(text, -1) {
		blocks = append(blocks, block{HTML: renderMarkdown(prose)})
		if i == len(consoleBlocks) {
			break
		}
		for _, match := range promptPattern.FindAllStringSubmatch(consoleBlocks[i], -1) {
			parsed, err := parseCommand(match[1])
			if err != nil {
				return nil, err
			}
			if parsed == nil {
				blocks = append(blocks, block{HTML: renderMarkdown("```\n" + match[1] + "\n```")})
			} else {
				blocks = append(blocks, block{Command: parsed})
			}
		}
	}
	return blocks, nil
}

func (s stage) findFirstSearch() *command {
	for _, b := range s.Blocks {
		if b.Command != nil && b.Command.Search != nil {
			return b.Command
		}
	}
	return nil
}

// findQuestion returns the cell that follows the link to path in the table of contents, or "".
func findQuestion(contents, path string) string {
	_, row, _ := strings.Cut(contents, "("+path+") | ")
	question, _, _ := strings.Cut(row, " |")
	return question
}
