//go:build browser

package browser

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

// runGo runs the go command in the root of the repository, and returns its standard output.
func runGo(t testing.TB, args ...string) ([]byte, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir = "../.."
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		return output, fmt.Errorf("%w: %s", err, &stderr)
	}
	return output, nil
}

// playgroundSite is a build of the playground, served on loopback under a path prefix as GitHub Pages does.
type playgroundSite struct{ directory, url string }

func startPlaygroundSite(t testing.TB) playgroundSite {
	t.Helper()
	directory := t.TempDir()
	if _, err := runGo(t, "run", "-pgo=off", "./cmd/playground", "-out", directory); err != nil {
		t.Fatal("building the site: ", err)
	}
	server := httptest.NewServer(http.StripPrefix("/txnsim", http.FileServer(http.Dir(directory))))
	t.Cleanup(server.Close)
	return playgroundSite{directory: directory, url: server.URL + "/txnsim/"}
}

// measureSize returns the total size of the site's files in bytes.
func (s playgroundSite) measureSize() (size int64) {
	for _, entry := range requireValue(os.ReadDir(s.directory)) {
		size += requireValue(entry.Info()).Size()
	}
	return size
}

// playgroundTab is a tab that displays the playground.
type playgroundTab struct{ tab }

func (s playgroundSite) openFragment(t testing.TB, fragment string) playgroundTab {
	t.Helper()
	p := playgroundTab{openURL(t, s.url+fragment)}
	p.waitUntilIdle()
	return p
}

// waitUntilIdle waits for the pending edits and for the search.
func (p playgroundTab) waitUntilIdle() {
	p.Helper()
	p.waitUntil(`document.body.ariaBusy === "false" && !document.querySelector("#search.running")`)
}

// activateControl focuses the element that selector matches, and presses Enter.
func (p playgroundTab) activateControl(selector string) {
	p.Helper()
	p.evalJS(fmt.Sprintf("document.querySelector(%q).focus()", selector))
	p.runActions(chromedp.KeyEvent("\r"))
}

// searchWithButton activates a button that starts a search, and waits for the search's verdict.
func (p playgroundTab) searchWithButton(selector string) (verdict string) {
	p.Helper()
	p.activateControl(selector)
	p.waitUntil(`document.querySelector("#search:is(.ok, .violated, .unknown), #notice:not([hidden])")`)
	return p.evalJS(`document.querySelector("#search").className`)
}

// navigateToFragment changes the address without reloading the page.
func (p playgroundTab) navigateToFragment(fragment string) {
	p.Helper()
	p.evalJS(fmt.Sprintf(`new Promise((resolve) => { addEventListener("hashchange", resolve, { once: true }); location.hash = %q; })`, fragment))
	p.waitUntilIdle()
}
