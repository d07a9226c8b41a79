package realclient

import (
	"maps"
	"slices"
	"strconv"

	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/internal/apphost"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// requestQueue holds the inputs that reach a service as calls, not as records. None is retried.
type requestQueue struct {
	numbers  chan int // that no instance has received
	byNumber map[int]*request
}

type request struct {
	*sentRecord
	handler                     *apphost.Process // nil until an instance begins it
	hasResponse, isAcknowledged bool
}

func newRequestQueue(capacity int) requestQueue {
	return requestQueue{numbers: make(chan int, capacity), byNumber: map[int]*request{}}
}

// Requests returns the numbers of the requests, which any goroutine may receive. The receiver must call BeginRequest.
func (s *Session) Requests() <-chan int { return s.requests.numbers }

// sendRequests is the main function of the process that generates the requests.
func (s *Session) sendRequests(p *app.Process) error {
	process := (*apphost.Process)(p)
	process.Node().Role = sim.Observer
	r := s.getRequestRecorder()
	caller := s.history.AddClient(checker.Client{Name: p.Name})
	for batch := range p.Batches("") {
		for generated := range batch {
			n, _ := strconv.Atoi(generated.Value)
			s.history.RecordRequest(caller)
			sent := s.addLastSend(n, Record{})
			r.addInput(sent)
			identifyInput(process, sent)
			s.requests.byNumber[n] = &request{sentRecord: sent}
			s.requests.numbers <- n
			s.Server.YieldToClients()
		}
	}
	return nil
}

func (s *Session) getRequestRecorder() *recorder {
	return s.recorders[slices.IndexFunc(s.recorders, func(r *recorder) bool { return r.ServesRequests })]
}

// BeginRequest reports whether p may handle request n. If p has been killed, the request is queued again.
func (s *Session) BeginRequest(p *apphost.Process, n int) bool {
	if !s.IsRunning(p) {
		s.requests.numbers <- n
		return false
	}
	s.requests.byNumber[n].handler = p
	s.history.LastActivity = p.Now()
	if r := s.getRequestRecorder(); r.Aggregates && len(r.Outputs) == 0 {
		r.recordEvidenceCase()
	}
	return true
}

// CompleteRequest records the response to request n, unless its handler has been killed.
// After a nil err, the request must have an effect.
func (s *Session) CompleteRequest(n int, err error) {
	request := s.requests.byNumber[n]
	if !s.IsRunning(request.handler) {
		return
	}
	request.hasResponse, request.isAcknowledged = true, err == nil
	now := request.handler.Now()
	s.history.LastActivity, s.history.LastProgress = now, now
	ids := kafka.RecordIDs{request.Value}
	message := sim.Textf("acknowledges the request for %v", ids)
	if err != nil {
		message = sim.Textf("fails the request for %v: %.160s", ids, err.Error())
	}
	sim.Emit(request.handler.Node(), responseSent{event.Logged{Message: message, Mentions: ids.Subjects()}})
}

var kindResponseSent = sim.NewEventKind("service.response-sent", sim.Step)

// responseSent is emitted when a service responds to a request.
type responseSent struct{ event.Logged }

func (responseSent) Kind() *sim.EventKind { return kindResponseSent }

func (s *Session) hasPendingRequest() bool {
	for _, request := range s.requests.byNumber {
		if request.handler == nil || !request.hasResponse && s.IsRunning(request.handler) {
			return true
		}
	}
	return false
}

// exemptFailedRequests records a placeholder effect for each request that was skipped, or that failed or lost
// its handler, so that the checker requires no other. An effect that it does have is still checked.
func (s *Session) exemptFailedRequests(finalReader checker.ClientID) {
	for _, n := range slices.Sorted(maps.Keys(s.requests.byNumber)) {
		request, r := s.requests.byNumber[n], s.getRequestRecorder()
		if request.handler == nil || r.reportedInputs[n] {
			continue
		}
		hasFailed := !request.isAcknowledged && (request.hasResponse || !s.IsRunning(request.handler))
		if hasFailed || r.isSkipped(n) {
			placeholder := checker.Op{Kind: checker.Process, Client: finalReader, Reader: r.reader, Source: request.Record, Offset: checker.NoOffset}
			s.history.CompleteOp(s.history.InvokeOp(placeholder), checker.OK)
		}
	}
}
