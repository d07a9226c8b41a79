import { getElement } from "./dom.js";

/** @type {(count: number) => string} */
const formatRunCount = (count) => `${formatCount(count)} ${count === 1 ? "run" : "runs"}`;

/** SearchPanel runs a search in a worker of its own, so the displayed run stays usable. */
export class SearchPanel {
  /** @param {import("./simulator.js").Simulator} simulator */
  constructor(simulator) {
    this.simulator = simulator;
    getElement("cancel-search").onclick = () => {
      this.cancelSearch();
      this.renderStatus("canceled", "The search was canceled.");
      getElement("start-search").focus();
    };
  }

  /**
   * @param {string} link
   * @param {{seed: number, runLimit: number}} options
   * @returns {Promise<object>} A playground.SearchResult.
   */
  async runSearch(link, options) {
    this.renderStatus("running", "Searching…");
    getElement("search-progress").removeAttribute("value");
    try {
      const { search } = await this.simulator.sendRequest({ link, search: options }, (progress) => this.renderProgress(progress));
      return search;
    } catch (error) {
      if (error.name !== "AbortError") this.cancelSearch();
      throw error;
    }
  }

  cancelSearch() {
    this.simulator.cancelRequest();
    this.renderStatus("", "");
  }

  /** @param {object} progress A playground.SearchProgress. */
  renderProgress({ runCount, runLimit, isShrinking }) {
    Object.assign(getElement("search-progress"), { max: runLimit, value: isShrinking ? runLimit : runCount });
    this.renderStatus("running", isShrinking
      ? `Run ${formatCount(runCount)} violates a guarantee. Removing the faults that it does not need…`
      : `Searching: ${formatCount(runCount)} of ${formatRunCount(runLimit)}, each with different faults`);
  }

  /** @param {object} result A playground.SearchResult. */
  renderResult({ verdict, runCount, undecidedReasons }) {
    this.renderStatus(verdict, {
      violated: `Found in run ${formatCount(runCount)}, and shrunk to the faults that it needs. Press Play to follow the story.`,
      ok: `No violation found in ${formatRunCount(runCount)}. That is evidence, and not proof.`,
      unknown: `No violation found in ${formatRunCount(runCount)}, but ${undecidedReasons?.join(", and ")}.`,
    }[verdict]);
  }

  /**
   * @param {string} state The panel's class. An empty state hides the panel.
   * @param {string} text
   */
  renderStatus(state, text) {
    Object.assign(getElement("search"), { hidden: !state, className: state });
    // A screen reader announces only the result, and not each progress update.
    Object.assign(getElement("search-status"), { textContent: text, ariaBusy: String(state === "running") });
  }
}
