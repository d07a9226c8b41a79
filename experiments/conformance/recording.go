package conformance

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
)

// The suites that are not files of scripts.
const (
	// Generated holds the generated sequences.
	Generated = "generated"
	// Client holds the results of the Java client's calls. Its steps are calls to the client, so
	// [Replay] cannot run them.
	Client = "client"
)

const (
	formatLine        = "txnsim-recording 1"
	responseSeparator = " => "
)

// A Transcript is a script with a cluster's response to each step.
type Transcript struct {
	Script
	Responses []string
}

// String returns the transcript in the format of a recording.
func (t Transcript) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "== %s\n", t.Name)
	for i, response := range t.Responses {
		if response == "" {
			fmt.Fprintln(&text, t.Steps[i])
		} else {
			fmt.Fprintf(&text, "%-36s%s%s\n", t.Steps[i], responseSeparator, response)
		}
	}
	return text.String()
}

// BuildRecordingPath returns the path of a suite's recording, relative to the recording directory.
func BuildRecordingPath(target Target, suite string) string {
	if suite == Generated {
		return target.Name + "/" + suite + ".txt.gz"
	}
	return target.Name + "/" + suite + ".txt"
}

// formatHeader identifies the target, and includes a checksum of body to detect edits.
func formatHeader(target Target, body string) string {
	return fmt.Sprintf("%s\nApache Kafka %s, transaction protocol v%d\nsha256 %x",
		formatLine, target.Release, target.Protocol, sha256.Sum256([]byte(body)))
}

// EncodeRecording returns the contents of the file at [BuildRecordingPath].
func EncodeRecording(target Target, suite string, transcripts []Transcript) ([]byte, error) {
	texts := make([]string, len(transcripts))
	for i, transcript := range transcripts {
		texts[i] = transcript.String()
	}
	body := strings.Join(texts, "\n")
	data := []byte(formatHeader(target, body) + "\n\n" + body)
	if suite != Generated {
		return data, nil
	}
	var compressed bytes.Buffer
	compressor := gzip.NewWriter(&compressed)
	_, err := compressor.Write(data)
	err = errors.Join(err, compressor.Close())
	return compressed.Bytes(), err
}

//go:embed recorded
var recorded embed.FS

// LoadRecording returns the committed transcripts of target for suite.
func LoadRecording(target Target, suite string) ([]Transcript, error) {
	recordings, err := fs.Sub(recorded, "recorded")
	if err != nil {
		return nil, err
	}
	return ReadRecording(recordings, target, suite)
}

// LoadRecordings returns every committed transcript of a target that [Replay] can run, by suite: the
// scripts and the generated sequences.
func LoadRecordings(target Target) (map[string][]Transcript, error) {
	suites, err := LoadSuites(target)
	if err != nil {
		return nil, err
	}
	if target.Variant == "" {
		suites = append(suites, Suite{Name: Generated})
	}
	all := map[string][]Transcript{}
	for _, suite := range suites {
		all[suite.Name], err = LoadRecording(target, suite.Name)
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

// ReadRecording reads one suite's recording from a directory of recordings.
func ReadRecording(recordings fs.FS, target Target, suite string) ([]Transcript, error) {
	path := BuildRecordingPath(target, suite)
	data, err := fs.ReadFile(recordings, path)
	if err != nil {
		return nil, err
	}
	if suite == Generated {
		decompressor, err := gzip.NewReader(bytes.NewReader(data))
		if err == nil {
			data, err = io.ReadAll(decompressor)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	head, body, _ := strings.Cut(strings.ReplaceAll(string(data), "\r\n", "\n"), "\n\n")
	if !strings.HasPrefix(head, formatLine+"\n") {
		return nil, fmt.Errorf("%s does not start with %q", path, formatLine)
	}
	if head != formatHeader(target, body) {
		return nil, fmt.Errorf("%s was edited or is not from Kafka %s: record it again", path, target.Release)
	}
	var transcripts []Transcript
	for text := range strings.SplitSeq(strings.TrimSpace(body), "\n\n") {
		lines := strings.Split(text, "\n")
		transcript := Transcript{Script: Script{Name: strings.TrimPrefix(lines[0], "== ")}}
		for _, line := range lines[1:] {
			step, response, _ := strings.Cut(line, responseSeparator)
			transcript.Steps = append(transcript.Steps, strings.TrimSpace(step))
			transcript.Responses = append(transcript.Responses, response)
		}
		transcripts = append(transcripts, transcript)
	}
	return transcripts, nil
}
