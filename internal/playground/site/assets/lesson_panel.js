import { getElement, replaceContent } from "./dom.js";

/** The indexes of a lesson's stages. */
export const Stage = { PREDICT: 0, TRY: 1, REPAIR: 2 };

const NEEDS_GO_NOTE = "This lesson needs Go code, such as an extension, so it cannot run in the browser. Run its commands in a clone of the repository.";

/** LessonPanel shows one stage of a lesson, with a button for each of its commands. */
export class LessonPanel {
  /** @param {(command: object) => void} onRunCommand */
  constructor(onRunCommand) {
    this.onRunCommand = onRunCommand;
  }

  /** @param {object} [lesson] An element of the catalog's lessons. Without one the panel is hidden. */
  setLesson(lesson) {
    if (lesson === this.lesson) return;
    this.lesson = lesson;
    getElement("lesson").hidden = !lesson;
    this.selectStage(Stage.PREDICT);
  }

  /** @param {number} stageIndex */
  selectStage(stageIndex) {
    this.stageIndex = stageIndex;
    if (!this.lesson) return;
    const { stages, failure } = this.lesson;
    replaceContent("lesson-stages", stages.map(({ title }, index) => Object.assign(
      createButton("", `${index + 1}. ${title}`, () => this.selectStage(index)),
      { id: `stage-${index}`, ariaPressed: String(index === stageIndex) },
    )));
    const content = stages[stageIndex].blocks.map((block) => this.renderBlock(block));
    if (!failure) content.unshift(createElement("blockquote", "", NEEDS_GO_NOTE));
    if (stages[stageIndex + 1]) content.push(createButton("next-stage", `Next: ${stages[stageIndex + 1].title}`, () => this.focusStage(stageIndex + 1)));
    replaceContent("lesson-text", content);
  }

  /** @param {number} stageIndex */
  focusStage(stageIndex) {
    this.selectStage(stageIndex);
    getElement(`stage-${stageIndex}`).focus();
  }

  /**
   * @param {{html?: string, command?: object}} block html is rendered from the repository at build time.
   * @returns {HTMLElement}
   */
  renderBlock({ html = "", command }) {
    if (!command) return Object.assign(createElement("div", ""), { innerHTML: html });
    const button = createButton("primary", command.search ? "Run this search" : "Replay with this change", () => this.onRunCommand(command));
    const flags = command.text.split(/(?= --)/).map((flag) => createElement("span", "", flag)); // a line breaks only between flags
    return createElement("div", "command", createElement("code", "", ...flags), button);
  }
}
