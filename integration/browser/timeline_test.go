//go:build browser

package browser

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/sim"
)

const timelineReady = `document.body?.dataset.ready`

func openTimeline(t testing.TB, timeline *txnsim.Timeline) tab {
	t.Helper()
	path := filepath.Join(t.TempDir(), "timeline.html")
	if err := os.WriteFile(path, []byte(captureOutput(timeline.WriteHTML)), 0o666); err != nil {
		t.Fatal(err)
	}
	p := openURL(t, "file://"+path)
	p.waitUntil(timelineReady)
	return p
}

// loadTimeline loads the page again, with fragment in its URL.
func (p tab) loadTimeline(fragment string) {
	p.Helper()
	p.runActions(chromedp.Navigate("about:blank"), chromedp.Navigate(p.url+fragment))
	p.waitUntil(timelineReady)
}

func (p tab) showAllEvents() {
	p.Helper()
	p.runActions(chromedp.KeyEvent("e"))
	p.waitUntil(`document.body.dataset.view === "all"`)
}

// stepUntil steps forward from the first step to the one that contains text.
func (p tab) stepUntil(text string) {
	p.Helper()
	p.runActions(chromedp.KeyEvent(kb.Home))
	for !strings.Contains(p.readText(".run:first-child .now"), text) {
		if strings.Contains(p.readText(".run:first-child .now"), "The run has ended") {
			p.Fatalf("no step contains %q", text)
		}
		p.runActions(chromedp.KeyEvent(kb.ArrowRight))
	}
}

// waitUntilUnclipped waits until selector matches, and no ancestor or viewport edge clips any match.
func (p tab) waitUntilUnclipped(selector string) {
	p.Helper()
	p.waitUntil(fmt.Sprintf(`Promise.all([...document.querySelectorAll(%q)].map((element) => new Promise((resolve) => {
		new IntersectionObserver(([change], observer) => { observer.disconnect(); resolve(change.intersectionRatio > 0.98); }).observe(element);
	}))).then((results) => results.length > 0 && results.every(Boolean))`, selector))
}

func TestSteppingUpdatesStatePanel(t *testing.T) {
	timeline := newFailureTimeline("late-end-txn")
	p := openTimeline(t, timeline)
	p.expectText(".anomaly", "transaction 9 of producer-1 is torn")
	p.expectText(".now", "asks to abort transaction 9")

	p.runActions(chromedp.KeyEvent(kb.Home))
	p.expectText(".now", "after step 1 of")
	var panels []string
	for ; !strings.Contains(p.readText(".now"), "The run has ended"); p.runActions(chromedp.KeyEvent(kb.ArrowRight)) {
		if len(panels) > 200 {
			t.Fatal("more than 200 steps; last step: ", p.readText(".now"))
		}
		panels = append(panels, p.readText("aside"))
	}
	for i, panel := range slices.Backward(panels) {
		p.runActions(chromedp.KeyEvent(kb.ArrowLeft))
		if p.readText("aside") != panel {
			t.Fatalf("step %d shows a different state when reached backwards", i+1)
		}
	}

	p.stepUntil("but ends transaction")
	p.expectText(".holder", "Ongoing at its coordinator")
	p.expectText(".state .cell.open.focus", "33")
	p.runActions(chromedp.KeyEvent(kb.End))
	p.expectText(".state .cell.commit", "C")
	p.runActions(chromedp.Click(chromedp.CSS(".state summary")))
	p.waitUntil(`document.querySelector(".state").textContent.includes("__transaction_state")`)
	p.showAllEvents()
	p.runActions(chromedp.KeyEvent(kb.Home))
	p.waitUntil(`document.querySelector(".rows").textContent.includes("InitProducerId")`)
	p.waitUntil(`document.getElementById("export").href.startsWith("blob:")`)
	if p.evalJS(`decompressText(readEmbeddedJSON("data").svg)`) != captureOutput(timeline.WriteSVG) {
		t.Error("the embedded SVG differs from the WriteSVG output")
	}
}

func TestPageExplainsFixShapesAndTerms(t *testing.T) {
	p := openTimeline(t, newFailureTimeline("acks-one-failover"))
	p.expectText(".fix", "The fix is producer.acks=all.")
	p.expectText(".now abbr[title]", "truncates")
	p.runActions(chromedp.KeyEvent("?"))
	for _, expected := range []string{"A fault begins", "A reply", "A commit marker", "fence", "truncate", "final-reader"} {
		p.expectText("dialog[open] .key", expected)
	}
	p.runActions(chromedp.KeyEvent(kb.Escape))
	p.waitUntil(`!document.querySelector("dialog").open`)
}

func TestChangedLogCellsAreHighlighted(t *testing.T) {
	p := openTimeline(t, newFailureTimeline("acks-one-failover"))
	p.stepUntil("appends record 30")
	p.expectText(".log .changed > .cell", "30")
	p.runActions(chromedp.KeyEvent(kb.ArrowRight))
	if got := p.readText(".log .changed > .cell"); got != "" {
		t.Errorf("highlighted cells one step after the append = %q, expected none", got)
	}
	p.stepUntil("truncates")
	p.expectText(".log td.changed", "×")
}

func TestDatabaseRowsAreShown(t *testing.T) {
	p := openTimeline(t, newFailureTimeline("outbox-cursor-skips"))
	const outboxRow = ".cards > :first-child tr.focus"
	p.stepUntil("not yet committed")
	p.expectText(".cards > :first-child h2", "table outbox on db")
	p.expectText(outboxRow+".pending", "1361uncommitted")
	p.expectText(".table-rows .pending", `service-1, writing "11"`)
	p.stepUntil("db commits record 61")
	p.expectText(outboxRow+":not(.pending) .changed", "committed")
	p.expectText(".table-rows tr", "cursor14")

	// The button keeps the keyboard focus when the panel is rendered again.
	p.runActions(chromedp.Focus(chromedp.CSS(".cards > :first-child button")), chromedp.KeyEvent(kb.Enter))
	p.waitUntil(`document.querySelectorAll(".cards > :first-child tbody tr").length === 14 && document.activeElement.textContent === "Show fewer rows"`)
}

func TestLocalStoresAreShown(t *testing.T) {
	s := txnsim.Builtin("stream-processor").With(txnsim.Settings{"workload.records": "20"})
	crash := sim.Fault{Kind: sim.Crash, Target: "processor-1", At: 5 * time.Second, For: time.Second}
	p := openTimeline(t, replayTimeline(t, s, txnsim.Schedule{Faults: []sim.Fault{crash}}))
	p.loadTimeline("#view=all&text=to+the+store+of")
	p.runActions(chromedp.KeyEvent(kb.Home))
	words := strings.Fields(p.readText(".now > span")) // NODE writes KEY=VALUE to the store of STORE, ...
	p.expectText(".card:has(.table-rows .changed) h2", "store of "+strings.TrimSuffix(words[7], ",")+" on "+words[0])
	p.expectText(".table-rows tr:has(.changed)", strings.Replace(words[2], "=", "", 1))
	p.expectText(".card h2", "tasks on "+words[0])
}

func TestSearchFiltersAndGoToTime(t *testing.T) {
	p := openTimeline(t, newFailureTimeline("acks-one-failover"))
	p.runActions(chromedp.KeyEvent("/"))
	p.waitUntil(`document.activeElement.name === "text"`)
	// chromedp sends the character apart from the key press, so it can reach the input that the press focuses.
	p.evalJS(`document.activeElement.value = ""`)
	p.runActions(chromedp.KeyEvent("Appends"))
	p.expectText(".step-list", "appends record 1 to")
	p.runActions(chromedp.KeyEvent(kb.Tab + kb.Tab + "30"))
	p.expectText("output", "1 of ")
	p.runActions(chromedp.KeyEvent(kb.Enter))
	p.expectText(".now", "broker-2 appends record 30")

	p.runActions(chromedp.SendKeys(chromedp.CSS("select"), "c"))
	p.waitUntil(`document.querySelector("select").value === "controller" && document.querySelector("output").value.startsWith("0 of ")`)
	p.runActions(chromedp.Click(chromedp.CSS("#clear")))
	p.expectText(".now", "broker-2 appends record 30")
	p.waitUntilUnclipped(".cursor")

	p.runActions(chromedp.SendKeys(chromedp.CSS("#time"), "12.5"))
	p.expectText(".now", "The cluster at 12.500s")
	p.runActions(chromedp.KeyEvent(kb.Enter), chromedp.KeyEvent("f", chromedp.KeyModifiers(kb.ModifierCtrl)))
	p.waitUntil(`document.activeElement.name === "text"`)
}

func TestPositionSurvivesViewChangeAndReload(t *testing.T) {
	p := openTimeline(t, newFailureTimeline("late-end-txn"))
	initialStep := p.readText(".now")
	p.showAllEvents()
	p.runActions(chromedp.KeyEvent(kb.Home + kb.PageDown)) // a step that the story omits
	expected := p.readText(".now")
	p.runActions(chromedp.KeyEvent("e"))
	p.waitUntil(`document.body.dataset.view === "story"`)
	p.showAllEvents()
	p.expectText(".now", expected)

	p.waitUntil(`readAddress().view === "all" && readAddress().entry >= 20 &&
		document.querySelector(".now").textContent.includes("cluster at " + formatSeconds(Number(readAddress().at)))`)
	p.loadTimeline(p.evalJS("location.hash"))
	p.expectText(".now", expected)
	p.waitUntilUnclipped(".cursor")

	p.loadTimeline("#view=%3Cb%3E&run=7&entry=x&at=-1&layout=grid&node=unknown&record=y")
	p.expectText(".now", initialStep)
}

func TestComparedRunsShowTheSameTime(t *testing.T) {
	p := openTimeline(t, newComparedTimeline("acks-one-failover"))
	p.expectText(".variant", "with producer.acks=1\nwith producer.acks=all")
	p.runActions(chromedp.KeyEvent("d"))
	p.expectText(".run:first-child .now", "has record 30 acknowledged")
	p.expectText(".run:last-child .now", "will retry record 30")

	// The second story has no step at this time, but its state must include the earlier election.
	p.loadTimeline("#entry=0&at=20")
	p.expectText(".run:last-child .now", "The cluster at 20.000s")
	p.expectText(".run:last-child .log .leader", "broker-3leader, e1")
	p.runActions(chromedp.KeyEvent(kb.End))
	p.expectText(".run:last-child .now", "The run has ended")
}

func TestProjectorShowsStepAndReplicasLegibly(t *testing.T) {
	for _, timeline := range []*txnsim.Timeline{newFailureTimeline("late-end-txn"), newComparedTimeline("acks-one-failover")} {
		p := openTimeline(t, timeline)
		p.setViewport(1280, 720)
		p.loadTimeline("")
		p.waitUntilUnclipped(".steps > :not([hidden]) :is(.cursor > div, [aria-current])")
		p.waitUntilUnclipped(".cards > :first-child .log tr")
		p.waitUntil(`document.querySelector(".slice svg") || document.querySelector(".chart").hidden`)
		p.waitUntil(`[...document.querySelectorAll("body *")].filter((e) => e.checkVisibility() && e.textContent)
			.every((e) => parseFloat(getComputedStyle(e).fontSize) * (e.getScreenCTM?.().a ?? 1) >= 11)`)
	}
}

func TestPhoneKeepsStepAndButtonsVisible(t *testing.T) {
	p := openTimeline(t, newFailureTimeline("late-end-txn"))
	p.setViewport(390, 660)
	p.loadTimeline("")
	p.waitUntilUnclipped("#stepper, .step-list [aria-current]")
	for _, button := range []string{"#first", "#forward", "#forward"} {
		p.runActions(chromedp.Click(chromedp.CSS(button)))
		p.waitUntilUnclipped("#stepper, .step-list [aria-current], .now")
	}
	p.expectText(".now", "after step 3 of")
	p.waitUntil(`document.documentElement.scrollWidth <= innerWidth`)
}

func TestPorcupineViewOpens(t *testing.T) {
	f := loadSchedule("acks-one-failover")
	f.Scenario.Expect = []txnsim.Guarantee{txnsim.Linearizable}
	p := openTimeline(t, replayFile(f, f.Scenario))
	p.runActions(chromedp.Evaluate[chromedp.Void](`document.querySelector(".porcupine").target = ""`), chromedp.Click(chromedp.CSS(".porcupine")), chromedp.WaitVisible(chromedp.CSS("#canvas svg")))
	p.expectText("#canvas svg", "offset")
}

func TestUserMarkupIsEscaped(t *testing.T) {
	p := openTimeline(t, newMarkupTimeline(t))
	p.showAllEvents()
	p.runActions(chromedp.KeyEvent(kb.End), chromedp.Evaluate[chromedp.Void](`document.querySelector(".state details").open = true`))
	for _, selector := range []string{".scenario", ".anomaly", ".rows", ".state details", ".table-rows", ".step-list"} {
		p.waitUntil(fmt.Sprintf(`document.querySelector(%q).textContent.includes("</script><img")`, selector))
	}
	if p.evalJS(`document.images.length + " " + (document.title === "ran")`) != "0 false" {
		t.Error("user-supplied markup was not escaped")
	}
}

func TestLargeRunRendersOnlyVisibleRows(t *testing.T) {
	p := openTimeline(t, newLargeTimeline(t))
	p.showAllEvents()
	p.runActions(chromedp.KeyEvent(kb.End))
	p.waitUntil(`document.querySelector(".slice .verdict")`)
	p.waitUntil(`/of \d{3},\d{3}/.test(document.querySelector(".now").textContent)`)
	if p.evalJS(`document.querySelectorAll("*").length < 10000`) != "true" {
		t.Errorf("got %s DOM elements, expected fewer than 10,000", p.evalJS(`document.querySelectorAll("*").length`))
	}
}
