// The URL fragment. The page reads the parameters lesson and entry, and passes the others to the simulator as the link.

/** @typedef {{link: string, lessonName?: string, entry?: number}} Address */

/** @returns {Address} */
export function readAddress() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  const lessonName = parameters.get("lesson") ?? undefined;
  const entry = /^\d+$/.test(parameters.get("entry")) ? Number(parameters.get("entry")) : undefined;
  parameters.delete("lesson");
  parameters.delete("entry");
  return { link: parameters.toString(), lessonName, entry };
}

/**
 * @param {Address} address
 * @returns {string} The fragment, with its "#".
 */
export function formatAddress({ link, lessonName, entry }) {
  return `#${[lessonName && `lesson=${lessonName}`, entry !== undefined && `entry=${entry}`, link].filter(Boolean).join("&")}`;
}
