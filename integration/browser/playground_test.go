//go:build browser

package browser

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

const acksFragment = "#scenario=failures/acks-one-failover"

// The subtests share one build of the site.
func TestPlayground(t *testing.T) {
	site := startPlaygroundSite(t)
	const maxSize = 5_000_000
	if size := site.measureSize(); size >= maxSize {
		t.Errorf("expected a site of less than %d bytes, got %d", maxSize, size)
	}
	t.Run("LoseRecordByHandAndShareLink", func(t *testing.T) { testManualLossAndLink(t, site) })
	t.Run("FindAndRepairKafka17754", func(t *testing.T) { testSearchAndRepair(t, site) })
	t.Run("RoundTripFileWithCommandLine", func(t *testing.T) { testFileRoundTrip(t, site) })
	t.Run("HoldMessageAndCancelSearch", func(t *testing.T) { testHoldAndCancel(t, site) })
	t.Run("RejectBadInput", func(t *testing.T) { testBadInput(t, site) })
}

// stepUntil presses the right arrow key until the selected step contains text.
func (p playgroundTab) stepUntil(text string) {
	p.Helper()
	const maxStepCount = 200
	for range maxStepCount {
		if strings.Contains(p.readText(".step-list [aria-current]"), text) {
			return
		}
		p.runActions(chromedp.KeyEvent(kb.ArrowRight))
	}
	p.Fatalf("expected a step with %q among the next %d", text, maxStepCount)
}

// isolateLeader cuts the first broker that appends a record off from the other servers.
func (p playgroundTab) isolateLeader() {
	p.Helper()
	p.stepUntil("appends record")
	p.activateControl(".cluster-map .broker .node.active")
	p.activateControl("#fault-actions [value=partition-servers]")
	p.waitUntilIdle()
}

func (p playgroundTab) uploadFile(path string) {
	p.Helper()
	p.evalJS(`void (globalThis.uploaded = new Promise((resolve) => addEventListener("change", resolve, { once: true })))`)
	p.runActions(chromedp.SetUploadFiles(chromedp.CSS("#file-input"), []string{path}))
	p.evalJS("uploaded")
	p.waitUntilIdle()
}

func testManualLossAndLink(t *testing.T, site playgroundSite) {
	p := site.openFragment(t, "")
	p.activateControl(`#failures [href="` + acksFragment + `"]`)
	p.waitUntil(`document.body.dataset.screen === "run"`)
	p.waitUntilIdle()
	p.expectText("#guarantees", "no-loss ✓ holds")
	p.isolateLeader()
	p.expectText("#guarantees", "no-loss ✗ violated")
	p.expectText("#anomaly", "was acknowledged to producer-1 and then lost")
	p.expectText(".cluster-map .faulty", "cut off")

	p.waitUntil(`location.hash.includes("entry=")`)
	fragment, digest, clock := p.evalJS("location.hash"), p.readText("#digest"), p.readText(".step-list [aria-current] time")
	p.evalJS("history.back()")
	p.waitUntil(`document.querySelector("#verdict.ok")`)

	shared := site.openFragment(t, fragment)
	shared.expectText("#digest", digest)
	shared.expectText("#clock", clock)
	shared.expectText("#guarantees", "no-loss ✗ violated")
	shared.evalJS(`Object.assign(document.getElementsByName("producer.acks")[0], { value: "all" }).dispatchEvent(new Event("change"))`)
	shared.waitUntilIdle()
	shared.expectText("#guarantees", "no-loss ✓ holds")
	shared.expectText("#fault-list", "Remove")
}

func testSearchAndRepair(t *testing.T, site playgroundSite) {
	p := site.openFragment(t, "#lesson=11-kafka-17754")
	p.expectText("#lesson-text", "Predict")
	if verdict := p.searchWithButton("#start-search"); verdict != "violated" {
		t.Fatalf("expected the verdict violated, got %q", verdict)
	}
	p.expectText("#defect", "KAFKA-17754")
	p.expectText(".step-list", "EndTxn")
	p.activateControl("#play")
	p.waitUntil(`document.querySelector("#position").value > 1`)
	if verdict := p.searchWithButton("#apply-fix"); verdict != "ok" {
		t.Fatalf("with the fix: expected the verdict ok, got %q", verdict)
	}
	p.expectText("#lesson-stages [aria-pressed=true]", "Repair")
}

func testFileRoundTrip(t *testing.T, site playgroundSite) {
	p := site.openFragment(t, acksFragment)
	p.isolateLeader()
	// The download is intercepted, so that the test writes only to its own directory.
	p.evalJS(`HTMLAnchorElement.prototype.click = () => {}`)
	p.evalJS(`URL.createObjectURL = (blob) => { globalThis.downloaded = blob; }`)
	p.activateControl("#download")
	downloadedPath := writeTempFile(t, p.evalJS("downloaded.text()"))
	if digest := runCommandLine(t, "replay", downloadedPath); digest != p.readText("#digest") {
		t.Errorf("txnsim replay: expected digest %s, got %s", p.readText("#digest"), digest)
	}

	outputDirectory := t.TempDir()
	runCommandLine(t, "run", "dual-write", "--set", "faults=crash", "--out", outputDirectory)
	savedPath := requireValue(filepath.Glob(filepath.Join(outputDirectory, "*.yaml")))[0]
	p.uploadFile(savedPath)
	p.expectText("#digest", runCommandLine(t, "replay", savedPath))
	p.expectText("#guarantees", "✗ violated")
}

func writeTempFile(t *testing.T, text string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "run.yaml")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// runCommandLine runs txnsim with args, requires a violation, and returns the report's digest.
func runCommandLine(t *testing.T, args ...string) (digest string) {
	t.Helper()
	output, runErr := runGo(t, slices.Concat([]string{"run", "-pgo=off", "./cmd/txnsim"}, args, []string{"--json"})...)
	var report struct{ Verdict, Digest string }
	if err := json.Unmarshal(output, &report); err != nil || report.Verdict != "violated" {
		t.Fatalf("txnsim %v: expected a violation, got the error %v and the output %q", args, runErr, output)
	}
	return report.Digest
}

func testHoldAndCancel(t *testing.T, site playgroundSite) {
	p := site.openFragment(t, "#scenario=produce")
	p.setViewport(390, 844)
	p.stepUntil("appends record")
	p.activateControl(".cluster-map .message")
	p.activateControl("#fault-actions [value=hold]")
	p.waitUntilIdle()
	p.expectText("#fault-list", "held up in the network")
	if overflow := p.evalJS("document.documentElement.scrollWidth - innerWidth > 0"); overflow != "false" {
		t.Error("expected no horizontal scrolling at a width of 390px")
	}

	// The scenario has no violation, so the search is still running while the page steps.
	p.activateControl("#start-search")
	p.waitUntil(`document.querySelector("#search-progress").value > 0`)
	p.runActions(chromedp.KeyEvent(kb.End))
	p.waitUntil(`document.querySelector("#position").value === document.querySelector("#position").max`)
	p.activateControl("#cancel-search")
	p.expectText("#search-status", "canceled")
	p.activateControl("#remove-fault-0")
	p.waitUntilIdle()
	p.expectText("#fault-list", "None yet")
}

func testBadInput(t *testing.T, site playgroundSite) {
	p := site.openFragment(t, "#run=truncated")
	p.expectText("#notice", "the link is truncated or corrupt")
	p.navigateToFragment("#lesson=missing")
	p.expectText("#notice", "unknown lesson")
	p.uploadFile(writeTempFile(t, "protocol: produce\nseed: many"))
	p.expectText("#notice", "run.yaml:2: seed")

	const markup = "<img src=x onerror=console.error(1)>"
	p.uploadFile(writeTempFile(t, fmt.Sprintf("protocol: produce\nname: %q\nabout: %[1]q", markup)))
	p.expectText("#subject-title", markup)
	if count := p.evalJS(`document.querySelectorAll("main img").length`); count != "0" {
		t.Errorf("expected a file's text to create no element, got %s img elements", count)
	}
}
