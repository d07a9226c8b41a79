package pgtest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/subject"
)

// Watch is a set of rows that hold state and are not effects, such as checkpoints or an outbox.
// The checker ignores them, and a story shows their relevant changes.
type Watch struct {
	// Table names the set in stories and in WithRow.
	Table string
	// Query returns the rows, with a unique key as its first column. It is executed after every commit.
	Query string
	// IsKeyedByInput is set if the key is an input's number. A story about that input then shows the row.
	IsKeyedByInput bool
}

// WithRow marks an invariant's error as being about a row of a [Watch], so that the story shows
// its writes around each restart, rebalance and change of writer. It returns nil if err is nil.
func WithRow(err error, table string, key any) error {
	return subject.Annotate(err, subject.Row(formatRowName(table, key)))
}

func formatRowName(table string, key any) string { return fmt.Sprintf("%s[%v]", table, key) }

// rowValues has the text of each row of a Watch, by key.
type rowValues map[string]string

// collectRowValues formats the columns after the key, or else the key, as "name=value".
func collectRowValues(rows pgx.Rows) (rowValues, error) {
	defer rows.Close()
	collected := rowValues{}
	for rows.Next() {
		values, err := rows.Values()
		if err != nil {
			return nil, err
		}
		if len(values) == 0 {
			return nil, errors.New("expected a key column, got 0 columns")
		}
		var columns []string
		for i, field := range rows.FieldDescriptions() {
			if i > 0 || len(values) == 1 {
				columns = append(columns, fmt.Sprintf("%s=%v", field.Name, values[i]))
			}
		}
		collected[fmt.Sprint(values[0])] = strings.Join(columns, " ")
	}
	return collected, rows.Err()
}

// emitRowChanges emits an event for each row of watch that the last commit of s has changed.
func (n *node) emitRowChanges(s *session, watch Watch, current rowValues) {
	previous := n.watchedRows[watch.Table]
	n.watchedRows[watch.Table] = current
	keys := slices.AppendSeq(slices.Collect(maps.Keys(previous)), maps.Keys(current))
	keys = slices.DeleteFunc(keys, func(key string) bool { return previous[key] == current[key] })
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		write := event.RowWritten{Key: formatRowName(watch.Table, key), Value: current[key], Previous: previous[key], Client: s.getClientName()}
		var input int64
		if number, err := strconv.Atoi(key); err == nil && watch.IsKeyedByInput {
			input = n.run.FindInputValue(s.process, number)
		}
		if input == 0 {
			sim.Emit(n.Node, write)
		} else {
			sim.Emit(n.Node, inputRowWritten{RowWritten: write, input: input})
		}
	}
}
