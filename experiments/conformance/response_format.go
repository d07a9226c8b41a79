package conformance

import (
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
)

// notLeader is Kafka's name for error 6; kerr uses the name from before Kafka 2.6.
const notLeader = "NOT_LEADER_OR_FOLLOWER"

// formatErrorCode returns "ok" or Kafka's name for an error code.
func formatErrorCode(code int16) string {
	switch code {
	case 0:
		return "ok"
	case kerr.NotLeaderForPartition.Code:
		return notLeader
	}
	return kerr.TypedErrorForCode(code).Message
}

// formatResult returns the name of a nonzero code, or "ok" with the formatted details.
func formatResult(code int16, format string, args ...any) string {
	if code != 0 {
		return formatErrorCode(code)
	}
	return "ok " + fmt.Sprintf(format, args...)
}

// partitionOutcomes collects the responses for the partitions of one request.
type partitionOutcomes []partitionOutcome

type partitionOutcome struct {
	partition
	text string
}

func (o *partitionOutcomes) addOutcome(topic string, index int32, text string) {
	*o = append(*o, partitionOutcome{partition{topic, index}, text})
}

// summarizeOutcomes returns the outcome if it is the same for all partitions, and otherwise lists each.
func (r *runner) summarizeOutcomes(o partitionOutcomes) string {
	if len(o) > 0 && !slices.ContainsFunc(o, func(p partitionOutcome) bool { return p.text != o[0].text }) {
		return o[0].text
	}
	var tokens []string
	for _, p := range o {
		tokens = append(tokens, r.formatPartition(p.partition)+":"+p.text)
	}
	slices.Sort(tokens)
	return strings.Join(tokens, " ")
}

// aliases maps cluster-generated ids to the names of the clients that received
// them: p for the first id given to p, p' for its second, and so on.
type aliases[ID comparable] struct {
	names    map[ID]string
	idCounts map[string]int
}

func (a *aliases[ID]) registerID(id ID, client string) {
	if a.names == nil {
		a.names, a.idCounts = map[ID]string{}, map[string]int{}
	}
	if a.names[id] == "" {
		a.names[id] = client + strings.Repeat("'", a.idCounts[client])
		a.idCounts[client]++
	}
}

// lookUpAlias returns "?" for an id that no client of the script was given.
func (a *aliases[ID]) lookUpAlias(id ID) string {
	if name, ok := a.names[id]; ok {
		return name
	}
	return "?"
}
