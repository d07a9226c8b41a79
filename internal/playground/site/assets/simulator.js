// The client of worker.js. internal/playground/request.go defines the requests and responses.

const RESPONSE_TIMEOUT_SECONDS = 120;

/** @returns {Promise<WebAssembly.Module>} */
export async function compileModule() {
  const response = await fetch("simulator.wasm.gzip");
  if (!response.ok) throw new Error(`simulator.wasm.gzip could not be loaded: HTTP status ${response.status}`);
  const bytes = response.body.pipeThrough(new DecompressionStream("gzip"));
  return WebAssembly.compileStreaming(new Response(bytes, { headers: { "Content-Type": "application/wasm" } }));
}

/** Simulator executes one request at a time in a Web Worker, which it starts on demand. */
export class Simulator {
  /** @param {Promise<WebAssembly.Module>} module */
  constructor(module) {
    this.module = module;
  }

  /**
   * Cancels the pending request, if there is one.
   * @param {object} request
   * @param {(progress: object) => void} [onProgress]
   * @returns {Promise<object>} The final response. It rejects with an AbortError if the request is canceled.
   */
  async sendRequest(request, onProgress) {
    const module = await this.module;
    this.cancelRequest();
    this.startWorker(module);
    const { promise, resolve, reject } = Promise.withResolvers();
    this.rejectPending = reject;
    this.restartTimeout();
    this.worker.onerror = (event) => this.terminateWorker(new Error(`The simulator could not start: ${event.message ?? "worker.js did not load"}`));
    this.worker.onmessage = ({ data }) => {
      const response = JSON.parse(data);
      if (response.isFatal) return this.terminateWorker(new Error(response.error));
      if (response.progress) {
        this.restartTimeout();
        return onProgress(response.progress);
      }
      this.clearPending();
      return response.error ? reject(new Error(response.error)) : resolve(response);
    };
    this.worker.postMessage(JSON.stringify(request));
    return promise;
  }

  /**
   * Does nothing if the worker is running.
   * @param {WebAssembly.Module} module
   */
  startWorker(module) {
    if (this.worker) return;
    this.worker = new Worker("worker.js");
    this.worker.postMessage(module);
  }

  cancelRequest() {
    if (this.rejectPending) this.terminateWorker(new DOMException("The request was canceled.", "AbortError"));
  }

  restartTimeout() {
    clearTimeout(this.timeout);
    const error = new Error(`The simulator did not respond within ${RESPONSE_TIMEOUT_SECONDS} s: use the txnsim command for a run of this size.`);
    this.timeout = setTimeout(() => this.terminateWorker(error), RESPONSE_TIMEOUT_SECONDS * 1000);
  }

  clearPending() {
    clearTimeout(this.timeout);
    this.rejectPending = undefined;
  }

  /**
   * A busy worker reads no messages, so only termination can interrupt it.
   * @param {Error} error Rejects the pending request.
   */
  terminateWorker(error) {
    this.worker.onmessage = null;
    this.worker.terminate();
    this.worker = undefined;
    this.rejectPending?.(error);
    this.clearPending();
  }
}
