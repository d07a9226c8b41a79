/**
 * @param {Packed} packed
 * @returns {Promise<string>}
 */
function decompressText(packed) {
  const binary = atob(packed);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

/**
 * @param {Packed} packed
 * @returns {Promise<any>}
 */
async function decodeJSON(packed) {
  return JSON.parse(await decompressText(packed));
}
