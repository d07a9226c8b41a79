/** @type {(id: string) => any} */
const readEmbeddedJSON = (id) => JSON.parse(document.getElementById(id).textContent);

/**
 * @param {HTMLAnchorElement} anchor
 * @param {Packed} packed
 * @param {string} type
 */
async function setBlobLink(anchor, packed, type) {
  anchor.href = URL.createObjectURL(new Blob([await decompressText(packed)], { type }));
}

async function initializePage() {
  const data = readEmbeddedJSON("data");
  const documentParsed = new Promise((resolve) => document.addEventListener("DOMContentLoaded", resolve));
  await setBlobLink(document.getElementById("export"), data.svg, "image/svg+xml");
  for (const [i, section] of document.querySelectorAll(".run").entries()) {
    if (data.runs[i].porcupine) await setBlobLink(section.querySelector(".porcupine"), data.runs[i].porcupine, "text/html");
  }
  const page = new TimelinePage(data, documentParsed.then(() => readEmbeddedJSON("full-views")));
  await page.mountViews();
  await page.restoreState(readAddress());
  addButtonListeners(page);
  addSearchListeners(page);
  addKeyboardListener(page);
  window.addEventListener("resize", () => page.recordState());
  window.addEventListener("hashchange", () => page.restoreState(readAddress()));
  document.body.dataset.ready = "true";
}

// The script concatenates files in lexical order, so the call waits until every class is defined.
queueMicrotask(initializePage);
