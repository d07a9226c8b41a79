package faultfile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/txnsim/txnsim/internal/suggest"
	"github.com/txnsim/txnsim/model/extension"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// builtinEvents has every event that the model and the built-in protocols signal.
var builtinEvents = slices.Concat(kafka.ListRequestNames(), []string{
	// Changes of a broker's state.
	"BecomeLeader", "ExpandIsr", "ShrinkIsr", "Truncate", "Unfenced",
	// Calls of a producer and a consumer.
	"AbortTransaction", "Assign", "AssignTopics", "BeginningOffsets", "BeginTransaction", "Close", "CommitAsync", "CommitSync", "CommitTransaction",
	"Committed", "EndOffsets", "Flush", "InitTransactions", "Poll", "Position", "Precommit", "PrepareTransaction", "ResumeTransaction", "Seek",
	"SeekToBeginning", "Send", "SendOffsetsToTransaction", "StoreOffsets", "Subscribe", "Unsubscribe",
	// Calls of a process, and the messages of checkpoint-sink.
	"Ask", "Idle", "Process", "Receive", "ReceiveFromChannel", "SendToChannel", "Sleep", "WaitForTasks",
	"CheckpointBarrier", "CheckpointComplete", "DeployTask",
	// Calls on a file.
	"AppendFile", "DeleteFile", "ReplaceFile", "SyncFile",
	// Calls of a database client, and its statements.
	"After", "Commit", "CommitPrepared", "Create", "Get", "Insert", "LockUnmarked", "Mark", "Prepare", "Prepared", "Put", "Rollback",
	"RollbackPrepared", "Swap", "Unmarked",
	"COMMIT", "COMMIT PREPARED", "INSERT", "INSERT ON CONFLICT", "PREPARE TRANSACTION", "ROLLBACK", "ROLLBACK PREPARED", "SELECT",
	"SELECT FOR UPDATE", "SELECT SKIP LOCKED", "UPDATE", "UPDATE WHERE", "XA RECOVER",
})

// ResolveEvents checks the triggers of a fault for a built-in protocol, and normalises
// the letter case of their event names. A user-defined protocol
// can signal any event, so its triggers cannot be checked before the run.
func ResolveEvents(f sim.Fault) error {
	knownEvents := slices.Concat(builtinEvents, extension.ListRequestNames())
	for _, trigger := range f.Triggers() {
		if slices.Contains(knownEvents, trigger.Event) || sim.FindEventKind(trigger.Event) != nil {
			continue
		}
		nearest := suggest.FindNearest(trigger.Event, knownEvents)
		if !strings.EqualFold(nearest, trigger.Event) {
			return fmt.Errorf("unknown event %.100q; the nearest is %s", trigger.Event, nearest)
		}
		trigger.Event = nearest
	}
	return nil
}
