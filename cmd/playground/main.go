// Command playground builds the playground's static site, and optionally serves it. Run it in the root of the repository.
package main

import (
	"context"
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"

	"github.com/txnsim/txnsim/internal/playground/site"
)

func main() {
	outputDirectory := flag.String("out", "dist/playground", "the `directory` of the site")
	port := flag.Int("serve", 0, "serve the site on this loopback `port` after building it")
	flag.Parse()
	err := site.Build(context.Background(), ".", *outputDirectory)
	if err == nil && *port != 0 {
		err = serveDirectory(*outputDirectory, *port)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "playground:", err)
		os.Exit(1)
	}
}

func serveDirectory(directory string, port int) error {
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return err
	}
	fmt.Printf("The playground is at http://%s/ until you press Ctrl-C.\n", listener.Addr())
	return http.Serve(listener, http.FileServer(http.Dir(directory)))
}
