// The Web Worker that hosts the simulator. Its first message is the compiled module, and each later one is a request in JSON.

importScripts("wasm_exec.js");

/**
 * Runs the Go program until it has defined the global handleRequest.
 * @param {WebAssembly.Module} module
 */
async function startProgram(module) {
  const go = new Go();
  go.exit = (code) => postFailure(new Error(`exit status ${code}`));
  go.run(await WebAssembly.instantiate(module, go.importObject));
}

/** @param {Error} error */
function postFailure(error) {
  postMessage(JSON.stringify({ error: `The simulator has stopped: ${error.message}`, isFatal: true }));
}

onmessage = ({ data: module }) => {
  const started = startProgram(module);
  onmessage = ({ data: request }) => started.then(() => handleRequest(request)).catch(postFailure);
};
