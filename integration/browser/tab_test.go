//go:build browser

package browser

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

const (
	actionTimeout = time.Minute
	pollInterval  = 10 * time.Millisecond
)

// closeBrowser is a no-op until getBrowser has started Chromium.
var closeBrowser = func() {}

func TestMain(m *testing.M) {
	m.Run()
	closeBrowser()
}

// getBrowser returns the context of the Chromium process that all tests share.
var getBrowser = sync.OnceValues(func() (context.Context, error) {
	path, err := exec.LookPath("chromium")
	if err != nil {
		return nil, fmt.Errorf("the chromium executable is required in PATH: %w", err)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.WindowSize(1440, 900), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.WSURLReadTimeout(time.Minute))
	ctx, cancelAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, cancelContext := chromedp.NewContext(ctx)
	closeBrowser = func() {
		cancelContext()
		cancelAllocator()
	}
	return ctx, chromedp.Do(ctx)
})

// tab is a page in headless Chromium. Any message on its console fails the test.
type tab struct {
	testing.TB
	ctx context.Context
	url string
}

// openURL opens url in a new tab, which is closed at the end of the test.
func openURL(t testing.TB, url string) tab {
	t.Helper()
	ctx, err := getBrowser()
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancelTimeout := context.WithTimeout(ctx, 5*time.Minute)
	ctx, closeTab := chromedp.NewContext(ctx)
	p, console := tab{t, ctx, url}, chromedp.Console(ctx)
	t.Cleanup(func() {
		defer cancelTimeout()
		defer closeTab()
		const last = "end of console log"
		p.runActions(chromedp.Evaluate[chromedp.Void](fmt.Sprintf("console.log(%q)", last)))
		for m, err := range console {
			if err != nil {
				t.Error(err)
			}
			if err != nil || m.Text == last {
				break
			}
			t.Error("unexpected console message: ", m)
		}
	})
	if _, err := chromedp.Call(ctx, page.BringToFront, struct{}{}); err != nil {
		t.Fatal(err)
	}
	p.runActions(chromedp.Navigate(url))
	return p
}

func (p tab) setViewport(width, height int64) {
	p.Helper()
	p.runActions(chromedp.EmulateViewport(width, height))
	p.waitUntil(fmt.Sprintf("innerWidth === %d && innerHeight === %d", width, height))
}

func (p tab) runActions(actions ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, actionTimeout)
	defer cancel()
	if err := chromedp.Do(ctx, actions...); err != nil {
		p.Fatal(err)
	}
}

func (p tab) waitUntil(condition string) {
	p.Helper()
	for start := time.Now(); p.evalJS("Promise.resolve("+condition+").then(Boolean)") != "true"; time.Sleep(pollInterval) {
		if time.Since(start) > actionTimeout {
			p.Fatal("timed out waiting for ", condition)
		}
	}
}

func (p tab) evalJS(expression string) string {
	p.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[string]("Promise.resolve("+expression+").then(String)", chromedp.EvalAwaitPromise))
	if err != nil {
		p.Fatal(expression, ": ", err)
	}
	return value
}

func (p tab) readText(selector string) string {
	p.Helper()
	return p.evalJS(fmt.Sprintf(`[...document.querySelectorAll(%q)].map((e) => e.textContent).join("\n")`, selector))
}

// expectText waits for the text, because a page can render after the action that changes it has returned.
func (p tab) expectText(selector, expected string) {
	p.Helper()
	for start := time.Now(); !strings.Contains(p.readText(selector), expected); time.Sleep(pollInterval) {
		if time.Since(start) > actionTimeout {
			p.Fatalf("selector %s: expected the text %q, got %.2000q", selector, expected, p.readText(selector))
		}
	}
}
