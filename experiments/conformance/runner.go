package conformance

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// waitTimeout bounds every wait. It allows for a JVM starting on a busy machine.
	waitTimeout = 90 * time.Second
	// propagationDelay is the wait for unobservable events: the delivery of a request whose response
	// stays pending, or a broker's application of new metadata.
	propagationDelay = time.Second
	// defaultLongTimeout is the default for timeouts that a script does not test.
	defaultLongTimeout = 10 * time.Minute
)

// requestBuilders are the steps that send one request.
var requestBuilders = map[string]func(*runner, *step) exchange{
	"metadata":           (*runner).buildMetadata,
	"produce":            (*runner).buildProduce,
	"read":               (*runner).buildFetch,
	"offsets":            (*runner).buildListOffsets,
	"epoch-end":          (*runner).buildOffsetForLeaderEpoch,
	"delete":             (*runner).buildDeleteRecords,
	"producers":          (*runner).buildDescribeProducers,
	"init":               (*runner).buildInitProducerID,
	"add":                (*runner).buildAddPartitionsToTxn,
	"verify":             (*runner).buildVerifyPartitions,
	"add-offsets":        (*runner).buildAddOffsetsToTxn,
	"commit":             (*runner).buildEndTxn,
	"abort":              (*runner).buildEndTxn,
	"marker":             (*runner).buildWriteTxnMarkers,
	"txn":                (*runner).buildDescribeTransactions,
	"join":               (*runner).buildJoinGroup,
	"sync":               (*runner).buildSyncGroup,
	"heartbeat":          (*runner).buildHeartbeat,
	"leave":              (*runner).buildLeaveGroup,
	"beat":               (*runner).buildConsumerGroupHeartbeat,
	"offset-commit":      (*runner).buildOffsetCommit,
	"txn-offset-commit":  (*runner).buildTxnOffsetCommit,
	"offset-fetch":       (*runner).buildOffsetFetch,
	"cluster":            (*runner).buildDescribeCluster,
	"configs":            (*runner).buildDescribeConfigs,
	"list-groups":        (*runner).buildListGroups,
	"describe-group":     (*runner).buildDescribeGroups,
	"describe-consumers": (*runner).buildConsumerGroupDescribe,
	"delete-group":       (*runner).buildDeleteGroups,
	"list-txns":          (*runner).buildListTransactions,
}

// actions are the steps that change the cluster or declare clients.
var actions = map[string]func(*runner, *step) string{
	"topic":        (*runner).createTopic,
	"grow":         (*runner).createPartitions,
	"alter":        (*runner).alterConfigs,
	"delete-topic": (*runner).deleteTopic,
	"producer":     func(r *runner, s *step) string { r.readProducer(s); return "" },
	"group":        func(r *runner, s *step) string { r.resolveGroup(s, s.readToken()); return "" },
	"sleep":        func(r *runner, s *step) string { r.cluster.Sleep(s.parseDuration(s.readToken())); return "" },
	"stop":         (*runner).stopBroker,
	"kill":         (*runner).stopBroker,
	"start":        (*runner).startBroker,
}

// controls are the steps that decide when a request is sent and its response awaited.
var controls = []string{"hold", "release", "async", "await", "repeat"}

// An exchange is a request, its routing, and the handlers of its response.
type exchange struct {
	req   kmsg.Request
	route func() (broker int32, ok bool)
	// pinned is set if the script chose the broker, so that routing errors are not retried.
	pinned bool
	format func(kmsg.Response) string
	// updateClient, if set, updates the sending client from the response.
	updateClient func(kmsg.Response)
	// awaitCompletion, if set, waits for asynchronous work that follows the response.
	awaitCompletion func(kmsg.Response)
}

type inFlight struct {
	exchange
	reply Reply
}

// A runner simulates the clients of one script.
type runner struct {
	cluster   Cluster
	protocol  int
	namespace string
	err       error // the first timeout or cluster error

	down      [Brokers + 1]bool
	topics    []string
	producers map[string]*producer
	txnIDs    map[string]txnID
	groups    map[string]string
	members   map[string]*member
	pids      aliases[int64]
	memberIDs aliases[string]
	held      map[string]exchange
	pending   map[string]inFlight

	topicsChanged bool // since the last ConsumerGroupHeartbeat
}

func newRunner(c Cluster, target Target, namespace string) *runner {
	return &runner{
		cluster: c, protocol: target.Protocol, namespace: namespace + "-",
		producers: map[string]*producer{}, txnIDs: map[string]txnID{},
		groups: map[string]string{}, members: map[string]*member{},
		held: map[string]exchange{}, pending: map[string]inFlight{},
	}
}

// RunScript runs a script on a cluster and returns its responses. Topics, ids and groups are named after
// the script, so each name can run once per cluster.
func RunScript(c Cluster, target Target, script Script) (Transcript, error) {
	r := newRunner(c, target, script.Name)
	transcript := Transcript{Script: script}
	for i, line := range script.Steps {
		response, err := r.executeStep(line)
		if err != nil {
			return transcript, fmt.Errorf("%s, step %d (%s): %w", script.Name, i+1, line, err)
		}
		transcript.Responses = append(transcript.Responses, response)
	}
	return transcript, nil
}

func (r *runner) executeStep(line string) (response string, err error) {
	s := parseStep(line)
	switch action := actions[s.verb]; {
	case action != nil:
		response = action(r, s)
	case slices.Contains(controls, s.verb):
		response = r.executeControlStep(s)
	default:
		until := s.readOption("until")
		if x, ok := r.buildExchange(s); ok {
			r.pollUntil(waitTimeout, func() bool {
				response = r.sendRequestWithRetry(x)
				return until == "" || slices.Contains(strings.Fields(response), until)
			})
		}
	}
	return response, errors.Join(s.validateArguments(), r.err)
}

func (r *runner) executeControlStep(s *step) (response string) {
	verb, name := s.verb, s.readToken()
	switch verb {
	case "release":
		x, ok := r.held[name]
		if !ok {
			s.recordErrorf("request %s is not held", name)
			return ""
		}
		x.updateClient = nil // its sender has timed out
		if s.readFlag("nowait") {
			x.awaitCompletion = nil
		}
		return r.sendRequestWithRetry(x)
	case "await":
		return r.awaitResponse(s, name)
	}
	s.verb = s.readToken()
	switch verb {
	case "hold":
		r.held[name], _ = r.buildExchange(s)
	case "async":
		if x, ok := r.buildExchange(s); ok {
			r.waitUntil("a broker to route the request to", func() bool {
				broker, ok := x.route()
				if ok {
					r.pending[name] = inFlight{x, r.cluster.Send(broker, x.req)}
				}
				return ok
			})
			r.cluster.Sleep(propagationDelay)
		}
	case "repeat":
		tokens := s.tokens
		for range s.parseInt(name) {
			s.tokens = slices.Clone(tokens)
			x, ok := r.buildExchange(s)
			if !ok {
				break
			}
			response = r.sendRequestWithRetry(x)
		}
	}
	return response
}

func (r *runner) awaitResponse(s *step, name string) string {
	timeout := time.Duration(s.readMillisOption("within", waitTimeout)) * time.Millisecond
	x, ok := r.pending[name]
	if !ok {
		s.recordErrorf("request %s is not in flight", name)
		return ""
	}
	resp, err := x.reply(timeout)
	if !errors.Is(err, ErrPending) {
		delete(r.pending, name)
	}
	return x.handleResponse(resp, err)
}

// buildExchange builds a step's request from its client's current state.
func (r *runner) buildExchange(s *step) (exchange, bool) {
	build := requestBuilders[s.verb]
	if build == nil {
		s.recordErrorf("step type %q is not a request", s.verb)
		return exchange{}, false
	}
	at, nowait := s.readOption("at"), s.readFlag("nowait")
	x := build(r, s)
	if at != "" {
		broker := s.parseBroker(at)
		x.route, x.pinned = func() (int32, bool) { return broker, true }, true
	}
	if nowait {
		x.awaitCompletion = nil
	}
	return x, s.validateArguments() == nil && r.err == nil
}

// sendRequestWithRetry sends a request, retries on routing and loading errors, and returns the response.
func (r *runner) sendRequestWithRetry(x exchange) string {
	var (
		resp kmsg.Response
		err  error
	)
	r.waitUntil("a broker that is ready for the request", func() bool {
		broker, ok := x.route()
		if !ok {
			return false
		}
		resp, err = r.cluster.Send(broker, x.req)(waitTimeout)
		return err != nil || !x.shouldRetry(resp)
	})
	if r.err != nil {
		return ""
	}
	return x.handleResponse(resp, err)
}

func (x exchange) shouldRetry(resp kmsg.Response) bool {
	code, _, _ := strings.Cut(x.format(resp), " ")
	switch code {
	case kerr.CoordinatorLoadInProgress.Message, kerr.OffsetNotAvailable.Message:
		return true
	case kerr.NotCoordinator.Message, notLeader:
		return !x.pinned
	}
	return false
}

func (x exchange) handleResponse(resp kmsg.Response, err error) string {
	if errors.Is(err, ErrPending) {
		return "pending"
	}
	if err != nil {
		return "disconnected"
	}
	if x.updateClient != nil {
		x.updateClient(resp)
	}
	if x.awaitCompletion != nil {
		x.awaitCompletion(resp)
	}
	return x.format(resp)
}

// pollUntil calls done with exponential backoff until it returns true or timeout elapses.
func (r *runner) pollUntil(timeout time.Duration, done func() bool) bool {
	deadline := r.cluster.Now().Add(timeout)
	for backoff := 5 * time.Millisecond; r.err == nil; backoff = min(2*backoff, 250*time.Millisecond) {
		if done() {
			return true
		}
		if r.cluster.Now().After(deadline) {
			break
		}
		r.cluster.Sleep(backoff)
	}
	return false
}

// waitUntil polls done, and fails the script after waitTimeout.
func (r *runner) waitUntil(description string, done func() bool) {
	if !r.pollUntil(waitTimeout, done) && r.err == nil {
		r.err = fmt.Errorf("timed out after %v waiting for %s", waitTimeout, description)
	}
}

// sendRequest sends a request that is not a step of the script.
func sendRequest[R kmsg.Response](r *runner, broker int32, req kmsg.Request) (R, bool) {
	resp, err := r.cluster.Send(broker, req)(waitTimeout)
	typed, ok := resp.(R)
	return typed, ok && err == nil
}

// adaptHandler converts a handler of the response type R to a handler of kmsg.Response.
func adaptHandler[R kmsg.Response](f func(R)) func(kmsg.Response) {
	return func(resp kmsg.Response) { f(resp.(R)) }
}

// adaptFormatter is adaptHandler for a function that formats a response.
func adaptFormatter[R kmsg.Response](f func(R) string) func(kmsg.Response) string {
	return func(resp kmsg.Response) string { return f(resp.(R)) }
}
