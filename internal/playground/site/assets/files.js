const MAX_FILE_BYTES = 4 << 20; // yamlfile.MaxSize

/**
 * @param {File} file
 * @returns {Promise<{name: string, text: string}>} One byte more than the limit is read, so that the simulator reports the size.
 */
export async function readFile(file) {
  return { name: file.name, text: await file.slice(0, MAX_FILE_BYTES + 1).text() };
}

/** @param {object} view A playground.View. */
export function downloadRun({ name, digest, file }) {
  const href = URL.createObjectURL(new Blob([file], { type: "application/yaml" }));
  const download = `${name.replace(/[^\w-]+/g, "-").slice(0, 60)}-${digest.slice(0, 8)}.yaml`;
  Object.assign(createElement("a", ""), { href, download }).click();
  URL.revokeObjectURL(href);
}
