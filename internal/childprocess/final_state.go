package childprocess

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/txnsim/txnsim/checker"
)

// checkTimeout is the real time that Options.CheckCommand may take.
const checkTimeout = 5 * time.Minute

// finalRecord is the JSON of a committed record. A nil Key or Value is null.
type finalRecord struct {
	Topic     string            `json:"topic"`
	Partition int32             `json:"partition"`
	Offset    int64             `json:"offset"`
	Key       *string           `json:"key"`
	Value     *string           `json:"value"`
	Headers   map[string]string `json:"headers"`
}

func (r *run) listFinalRecords(topics []string) []finalRecord {
	records := []finalRecord{}
	for _, topic := range topics {
		for _, record := range r.session.ListFinalRecords(topic) {
			headers := map[string]string{}
			for _, header := range record.Headers {
				headers[header.Key] = string(header.Value)
			}
			records = append(records, finalRecord{
				Topic: topic, Partition: record.Partition, Offset: record.Offset,
				Key: toNullableString(record.Key), Value: toNullableString(record.Value), Headers: headers,
			})
		}
	}
	return records
}

func toNullableString(data []byte) *string {
	if data == nil {
		return nil
	}
	return new(string(data))
}

// checkFinalState runs Options.CheckCommand with the committed records on its stdin. Exit status 1
// is a violation. Any other failure aborts the run, since it indicates an error in the command.
func (r *run) checkFinalState() error {
	// The engine waits for every timeout after a failed invariant, which is unnecessary if another anomaly is definitive.
	if slices.ContainsFunc(checker.Check(&r.recorder.History, r.expect...).Anomalies, isDefinitive) {
		return nil
	}
	state, err := json.Marshal(map[string][]finalRecord{"inputs": r.listFinalRecords(r.options.Inputs), "outputs": r.listFinalRecords(r.options.Outputs)})
	if err != nil {
		r.abortRun(err)
		return nil
	}
	log := &outputLog{}
	cmd := exec.Command("/bin/sh", "-c", r.options.CheckCommand)
	cmd.Stdin = bytes.NewReader(state)
	cmd.Stdout = log
	cmd.Stderr = log
	cmd.Env = append(os.Environ(), "TXNSIM_RUN_DIR="+r.directory)
	group, err := startProcessGroup(cmd)
	if err != nil {
		r.abortRun(fmt.Errorf("--check: %w", err))
		return nil
	}
	select {
	case <-group.done:
	case <-r.ctx.Done():
		r.abortRun(r.ctx.Err())
	case <-time.After(checkTimeout):
		r.abortRun(fmt.Errorf("--check did not finish within %v. %s", checkTimeout, log.formatTail()))
	}
	group.killGroup()
	<-group.done
	if group.exitErr == nil {
		return nil
	}
	if cmd.ProcessState.ExitCode() != 1 {
		r.abortRun(fmt.Errorf("--check must exit with status 0 or 1, but failed with %w. %s", group.exitErr, log.formatTail()))
		return nil
	}
	return fmt.Errorf("%w. %s", group.exitErr, log.formatTail())
}
