package timeline

import (
	"embed"
	"io/fs"
	"strings"
)

//go:embed assets
var assets embed.FS

// ViewScript returns the JavaScript of the views. It defines mountRunView and its parts, whose input is
// the output of WriteJSON, and has no other effect.
func ViewScript() string { return "\"use strict\";\n" + readAssets("views/*.js") }

// ViewStyle returns the CSS of the views.
func ViewStyle() string { return readAssets("views/*.css") }

// readAssets concatenates the assets that match pattern, in lexical order.
func readAssets(pattern string) string {
	var b strings.Builder
	paths, _ := fs.Glob(assets, "assets/"+pattern) // every pattern is a valid constant
	for _, path := range paths {
		text, _ := assets.ReadFile(path) // an embedded file is always readable
		b.Write(text)
	}
	return b.String()
}
