package playground

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/internal/suggest"
	"github.com/txnsim/txnsim/internal/yamlfile"
)

// EncodeLink returns the URL fragment of r, without "#". The parameter run is
// the scenario file in zlib and base64, and vary lists the environment's keys.
func (r Run) EncodeLink() string {
	parameters := url.Values{"run": {compressText(r.file.Encode())}}
	if len(r.environmentKeys) > 0 {
		parameters.Set("vary", strings.Join(r.environmentKeys, " "))
	}
	return parameters.Encode()
}

// DecodeLink is the inverse of Run.EncodeLink. It also accepts scenario=NAME, for a built-in scenario.
func DecodeLink(link string) (Run, error) {
	parameters, err := url.ParseQuery(link)
	if err != nil {
		return Run{}, fmt.Errorf("the link is malformed: %w", err)
	}
	if !parameters.Has("run") {
		return openBuiltin(parameters.Get("scenario"))
	}
	text, err := decompressText(parameters.Get("run"))
	if err != nil {
		return Run{}, fmt.Errorf("the link is truncated or corrupt; copy the whole address again (parameter run: %w)", err)
	}
	run, err := parseRun("link", text)
	run.environmentKeys = append(run.environmentKeys, strings.Fields(parameters.Get("vary"))...)
	return run, err
}

func openBuiltin(name string) (Run, error) {
	if name == "" {
		return Run{}, errors.New("the link has neither the parameter run nor the parameter scenario")
	}
	scenario, isFound := findBuiltin(name)
	if !isFound {
		return Run{}, fmt.Errorf("unknown scenario %.100q; the nearest is %s", name, suggest.FindNearest(name, txnsim.Builtins()))
	}
	return NewRun(scenario), nil
}

func compressText(text string) string {
	var compressed bytes.Buffer
	writer := zlib.NewWriter(&compressed)
	_, _ = io.WriteString(writer, text) // writes to a bytes.Buffer cannot fail
	_ = writer.Close()
	return base64.RawURLEncoding.EncodeToString(compressed.Bytes())
}

// decompressText stops one byte after yamlfile.MaxSize, so that the parser reports the size.
func decompressText(encoded string) ([]byte, error) {
	reader, err := zlib.NewReader(base64.NewDecoder(base64.RawURLEncoding, strings.NewReader(encoded)))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(reader, yamlfile.MaxSize+1))
}
