//go:build js && wasm

// Command wasm is the playground's simulator, which runs in a Web Worker.
package main

import (
	"runtime/debug"
	"syscall/js"

	"github.com/txnsim/txnsim/internal/playground"
)

func main() {
	// The collector shares the only thread, so memory is traded for fewer collections.
	debug.SetGCPercent(400)
	sendResponse := func(response string) { js.Global().Call("postMessage", response) }
	js.Global().Set("handleRequest", js.FuncOf(func(_ js.Value, args []js.Value) any {
		playground.HandleMessage(args[0].String(), sendResponse)
		return nil
	}))
	select {} // the function is valid only while the program runs
}
