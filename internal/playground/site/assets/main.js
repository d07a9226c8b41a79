// The entry point: it loads the catalog and the simulator, and connects the page's global controls.

import { getElement, showNotice } from "./dom.js";
import { downloadRun } from "./files.js";
import { Playground } from "./playground.js";
import { compileModule } from "./simulator.js";
import { renderStartPage } from "./start_page.js";

/** @param {Playground} playground */
async function copyLink(playground) {
  playground.updateAddress();
  try {
    await navigator.clipboard.writeText(location.href);
    showNotice("Copied. The link opens this run at this step.", "success");
  } catch {
    showNotice("The clipboard is unavailable. Copy the link from the address bar.");
  }
}

/** @param {Playground} playground */
function connectControls(playground) {
  const fileInput = getElement("file-input");
  fileInput.onchange = () => {
    playground.openFile(fileInput.files[0]);
    fileInput.value = ""; // so that the same file can be chosen again
  };
  getElement("open-file").onclick = () => fileInput.click();
  getElement("download").onclick = () => downloadRun(playground.view);
  getElement("copy-link").onclick = () => copyLink(playground);
  getElement("start-search").onclick = () => playground.searchSchedules();
  getElement("apply-fix").onclick = () => playground.applyFix();
  getElement("dismiss-notice").onclick = () => showNotice("");
  addEventListener("popstate", () => playground.openAddress());
  addEventListener("keydown", (event) => {
    if (document.body.dataset.screen === "run") playground.player.handleKey(event);
  });
}

async function startPlayground() {
  const module = compileModule();
  const catalog = await (await fetch("catalog.json")).json();
  renderStartPage(catalog);
  const playground = new Playground(catalog, module);
  connectControls(playground);
  playground.openAddress();
  playground.simulator.startWorker(await module); // while the user reads the start page
}

startPlayground().catch((error) => showNotice(`The playground could not start: ${error.message}`));
