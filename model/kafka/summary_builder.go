package kafka

import (
	"reflect"
	"slices"
	"strings"

	"github.com/txnsim/txnsim/sim"
	"github.com/txnsim/txnsim/subject"
)

// maxSummaryParts bounds the parts of a summary, of which a message has one per partition.
const maxSummaryParts = 4

// summaryBuilder builds the summary of a request, or of its reply.
type summaryBuilder struct {
	sim.MessageSummary
	reply bool
	parts []sim.Text
}

// addRequestPart describes the request. Its arguments are subjects of the reply too.
func (w *summaryBuilder) addRequestPart(format string, args ...any) {
	for _, arg := range args {
		if source, ok := arg.(subject.Source); ok {
			w.addSubjects(source)
		}
	}
	if !w.reply {
		w.addPart(format, args...)
	}
}

// addReplyPart describes the reply, or err if that is an error.
func (w *summaryBuilder) addReplyPart(err Error, format string, args ...any) {
	if !w.reply {
		return
	}
	if err == None {
		w.addPart(format, args...)
		return
	}
	if w.Err == nil {
		w.Err = err
	}
	w.addPart("%v", err)
}

func (w *summaryBuilder) addSubjects(source subject.Source) {
	w.Subjects = append(w.Subjects, source.Subjects()...)
}

// addPart appends a part unless it is a duplicate. Parts beyond maxSummaryParts are replaced
// by one "and more".
func (w *summaryBuilder) addPart(format string, args ...any) {
	part := sim.Textf(format, args...)
	isDuplicate := slices.ContainsFunc(w.parts, func(other sim.Text) bool { return reflect.DeepEqual(other, part) })
	switch {
	case len(w.parts) == maxSummaryParts:
		w.parts = append(w.parts, sim.Textf("and more"))
	case len(w.parts) < maxSummaryParts && !isDuplicate:
		w.parts = append(w.parts, part)
	}
}

func (w *summaryBuilder) buildSummary() sim.MessageSummary {
	w.Detail.Format = strings.TrimSuffix(strings.Repeat("%v; ", len(w.parts)), "; ")
	for _, part := range w.parts {
		w.Detail.Args = append(w.Detail.Args, part)
	}
	return w.MessageSummary
}

// SummarizeReplyError summarizes a request that has no Summarize method, by its ReplyError.
func SummarizeReplyError(m sim.Message, reply bool) sim.MessageSummary {
	w := summaryBuilder{reply: reply}
	if request, isRequest := m.(Request); isRequest {
		w.addReplyPart(request.ReplyError(), "OK")
	}
	return w.buildSummary()
}

// summarizedOffset is a consumer offset in a summary.
type summarizedOffset PartitionOffset

func (o summarizedOffset) String() string { return o.Subjects()[0].String() }

func (o summarizedOffset) Subjects() []subject.Subject {
	return []subject.Subject{subject.Offset(o.TopicPartition.String(), o.Offset)}
}
