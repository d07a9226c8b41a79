package site

import (
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
)

// The lessons are part of the repository, so their inline HTML is trusted.
var markdown = goldmark.New(goldmark.WithExtensions(extension.Table), goldmark.WithRendererOptions(html.WithUnsafe()))

var (
	lessonLinkPattern     = regexp.MustCompile(`<a href="([0-9][^"/]*)\.md[^"]*">`)
	repositoryLinkPattern = regexp.MustCompile(`<a href="([^"#:][^":]*)">`)
)

// renderMarkdown returns text as HTML. A link to a lesson opens it in the playground.
// The site has no other file of the repository, so a link to one becomes a tooltip with its path.
func renderMarkdown(text string) string {
	var rendered strings.Builder
	_ = markdown.Convert([]byte(text), &rendered) // writes to a strings.Builder cannot fail
	linked := lessonLinkPattern.ReplaceAllString(rendered.String(), `<a href="#lesson=$1">`)
	return repositoryLinkPattern.ReplaceAllString(linked, `<a title="docs/lessons/$1">`)
}
