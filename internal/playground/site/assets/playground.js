import { formatAddress, readAddress } from "./address.js";
import { getElement, showNotice } from "./dom.js";
import { renderFaultList } from "./fault_list.js";
import { readFile } from "./files.js";
import { LessonPanel, Stage } from "./lesson_panel.js";
import { Player } from "./player.js";
import { SearchPanel } from "./search_panel.js";
import { renderSettings } from "./settings_panel.js";
import { Simulator } from "./simulator.js";
import { renderVerdict } from "./verdict_bar.js";

const SITE_TITLE = "txnsim playground";
const MIN_FIX_RUN_COUNT = 100;
const ADDRESS_DELAY_MS = 300; // browsers limit the rate of history.replaceState

/** Playground holds the displayed run. Each change to it is a history entry, so the Back button undoes it. */
export class Playground {
  /**
   * @param {object} catalog The content of catalog.json.
   * @param {Promise<WebAssembly.Module>} module
   */
  constructor(catalog, module) {
    this.catalog = catalog;
    this.simulator = new Simulator(module);
    this.searchPanel = new SearchPanel(new Simulator(module));
    this.lessonPanel = new LessonPanel((command) => this.runCommand(command));
    this.player = new Player({ onAddFault: (addFault) => this.applyEdit({ addFault }), onMove: () => this.scheduleAddressUpdate() });
    this.queue = Promise.resolve();
    this.pendingTaskCount = 0;
  }

  /**
   * Cancels any search, and runs task after the earlier tasks. An error becomes a notice.
   * @param {() => Promise<void>} task
   * @returns {Promise<boolean>} Whether task succeeded.
   */
  enqueueTask(task) {
    this.searchPanel.cancelSearch();
    clearTimeout(this.addressTimer);
    showNotice("");
    this.pendingTaskCount++;
    document.body.ariaBusy = "true";
    this.queue = this.queue.then(task).then(() => true, (error) => this.handleError(error)).finally(() => {
      this.pendingTaskCount--;
      document.body.ariaBusy = String(this.pendingTaskCount > 0);
    });
    return this.queue;
  }

  /**
   * @param {Error} error
   * @returns {false}
   */
  handleError(error) {
    if (error.name === "AbortError") return false;
    showNotice(error.message);
    if (this.view) {
      renderSettings(this.view, (edit) => this.applyEdit(edit)); // reverts a rejected value
    } else {
      this.showScreen("start", SITE_TITLE);
    }
    return false;
  }

  openAddress() {
    const { link, lessonName, entry } = readAddress();
    this.enqueueTask(async () => {
      this.view = undefined;
      this.player.pausePlayback();
      if (!link && !lessonName) return this.showScreen("start", SITE_TITLE);
      if (document.body.dataset.screen !== "run") document.body.dataset.screen = "loading";
      const lesson = this.catalog.lessons.find(({ name }) => name === lessonName);
      if (lessonName && !lesson) throw new Error(`The link names an unknown lesson, "${lessonName.slice(0, 100)}". Choose one below.`);
      this.lessonPanel.setLesson(lesson);
      this.nextSeed = lesson?.failure?.search.seed ?? 1;
      this.foundRunCount = 0;
      if (!link && !lesson.failure) return this.showScreen("text", lesson.title);
      const { view } = await this.simulator.sendRequest({ link: link || lesson.failure.link });
      await this.showView(view, { entry });
      scrollTo(0, 0);
      return getElement("subject-title").focus();
    });
  }

  /** @param {File} file */
  openFile(file) {
    this.enqueueTask(async () => {
      const { view } = await this.simulator.sendRequest({ file: await readFile(file) });
      this.lessonPanel.setLesson(undefined);
      this.nextSeed = 1;
      this.foundRunCount = 0;
      await this.pushView(view);
    });
  }

  /**
   * @param {string} link
   * @returns {Promise<boolean>} Whether it opened.
   */
  openLink(link) {
    return this.enqueueTask(async () => this.pushView((await this.simulator.sendRequest({ link })).view));
  }

  /** @param {object} edit A playground.Edit. */
  applyEdit(edit) {
    this.enqueueTask(async () => {
      const { view } = await this.simulator.sendRequest({ link: this.view.link, edit });
      const addedEntry = edit.addFault ? view.faults.at(-1).startEntry : -1;
      await this.pushView(view, { entry: addedEntry >= 0 ? addedEntry : this.player.runView.entry, mode: this.player.mode });
    });
  }

  /** @param {{link?: string, search?: object, edit?: object}} command A command of a lesson. */
  async runCommand({ link, search, edit }) {
    if (edit) {
      this.applyEdit(edit);
    } else if (await this.openLink(link)) {
      await this.searchSchedules(search);
    }
    getElement("verdict").scrollIntoView({ block: "nearest" });
  }

  /** @param {{seed?: number, runLimit?: number}} [options] Each search has a new seed by default. */
  async searchSchedules({ seed = this.nextSeed, runLimit = 0 } = {}) {
    await this.queue;
    if (!this.view) return;
    this.nextSeed = seed + 1;
    if (this.lessonPanel.stageIndex === Stage.PREDICT) this.lessonPanel.selectStage(Stage.TRY);
    const result = await this.searchPanel.runSearch(this.view.link, { seed, runLimit }).catch((error) => this.handleError(error));
    if (!result) return;
    if (result.link) {
      this.foundRunCount = result.runCount;
      if (!await this.openLink(result.link)) return;
    }
    this.searchPanel.renderResult(result);
  }

  /** @returns {{description: string, link: string, search?: object}|undefined} In a lesson, its own repair takes precedence. */
  findFix() {
    const { lesson, stageIndex } = this.lessonPanel;
    const usesLessonRepair = this.view.verdict === "violated" && lesson?.repair && stageIndex !== Stage.REPAIR;
    return usesLessonRepair ? { ...lesson.repair, description: "with this lesson's repair" } : this.view.fix;
  }

  /** A pass is evidence only if the search is longer than the one that found the violation. */
  applyFix() {
    const { link, search } = this.fix;
    this.lessonPanel.selectStage(Stage.REPAIR);
    getElement("start-search").focus();
    this.runCommand({ link, search: { seed: search?.seed, runLimit: Math.max(search?.runLimit || MIN_FIX_RUN_COUNT, 2 * this.foundRunCount) } });
  }

  /**
   * @param {object} view A playground.View.
   * @param {{entry?: number, mode?: string}} [position]
   */
  async pushView(view, position = {}) {
    history.pushState(null, "", formatAddress({ link: view.link, lessonName: this.lessonPanel.lesson?.name }));
    await this.showView(view, position);
  }

  /**
   * @param {object} view A playground.View.
   * @param {{entry?: number, mode?: string}} position
   */
  async showView(view, position) {
    const { lesson } = this.lessonPanel;
    const focusedID = document.activeElement.id;
    this.view = view;
    this.fix = this.findFix();
    this.showScreen("run", lesson?.title ?? view.name, lesson ? "" : [view.about, view.source && `Source: ${view.source}.`].join(" "));
    renderVerdict(view, this.fix);
    renderSettings(view, (edit) => this.applyEdit(edit));
    renderFaultList(view.faults, { onSelectEntry: (entry) => this.player.selectEntry(entry, "center"), onRemoveFault: (removeFault) => this.applyEdit({ removeFault }) });
    await this.player.loadView(view, position);
    if (focusedID) getElement(focusedID)?.focus({ preventScroll: true });
  }

  /**
   * @param {"start"|"run"|"text"} screen
   * @param {string} title
   * @param {string} [description]
   */
  showScreen(screen, title, description = "") {
    document.body.dataset.screen = screen;
    document.title = title;
    getElement("subject-title").textContent = title;
    getElement("subject-description").textContent = description;
  }

  scheduleAddressUpdate() {
    clearTimeout(this.addressTimer);
    this.addressTimer = setTimeout(() => this.updateAddress(), ADDRESS_DELAY_MS);
  }

  /** Stores the displayed run and step in the current history entry. */
  updateAddress() {
    if (!this.view) return;
    history.replaceState(null, "", formatAddress({ link: this.view.link, lessonName: this.lessonPanel.lesson?.name, entry: this.player.runView.entry }));
  }
}
