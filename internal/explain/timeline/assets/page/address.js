const ADDRESS_DEBOUNCE_MS = 150; // browsers limit the rate of history.replaceState

let addressTimer;

/** @param {Record<string, string|number|undefined>} fields Stored in the URL's fragment, except the empty ones. */
function writeAddress(fields) {
  const parameters = new URLSearchParams(Object.entries(fields).filter(([, value]) => value !== "" && value !== undefined));
  clearTimeout(addressTimer);
  addressTimer = setTimeout(() => history.replaceState(null, "", `#${parameters}`), ADDRESS_DEBOUNCE_MS);
}

/** @returns {Record<string, string|undefined>} The fields in the URL's fragment. */
function readAddress() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}
