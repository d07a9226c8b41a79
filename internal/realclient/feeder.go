package realclient

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strconv"

	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/internal/apphost"
	"github.com/txnsim/txnsim/sim"
)

const transactional = "transactional"

// inputParam selects how the input is produced. If it is transactional, some
// transactions abort, and a service must not process their records.
var inputParam = app.Param{Key: "app.input", Choices: []string{transactional, "plain"}}

// A feeder writes the input with the modelled producer.
type feeder struct {
	session       *Session
	topics        []string
	transactional bool
	batchCount    int // that its instances have written
}

func (f *feeder) produceInputs(p *app.Process) error {
	(*apphost.Process)(p).Node().Role = sim.Observer // only the services and the cluster are targets of faults
	settings := app.Settings{}
	if f.transactional {
		settings["transactional.id"] = p.Name
	}
	producer := p.Producer(settings)
	defer producer.Close()
	if !f.transactional {
		for batch := range p.Batches(f.topics[0]) {
			if err := f.sendBatch(p, producer, batch); err != nil {
				return err
			}
		}
		return nil
	}
	// After any error the feeder restarts, which completes its open transaction.
	if err := producer.InitTransactions(); err != nil {
		return err
	}
	for batch := range p.Batches(f.topics[0]) {
		if err := f.sendTransaction(p, producer, batch); err != nil {
			return err
		}
	}
	return nil
}

// abortInterval is the number of input transactions per aborted one.
const abortInterval = 5

func (f *feeder) sendTransaction(p *app.Process, producer *app.Producer, batch iter.Seq[app.Record]) error {
	if err := producer.BeginTransaction(); err != nil {
		return err
	}
	if err := f.sendBatch(p, producer, batch); err != nil {
		return err
	}
	f.batchCount++
	if f.batchCount%abortInterval != 0 {
		return producer.CommitTransaction()
	}
	producer.Flush()
	return producer.AbortTransaction()
}

func (f *feeder) sendBatch(p *app.Process, producer *app.Producer, batch iter.Seq[app.Record]) error {
	for r := range batch {
		n, _ := strconv.Atoi(r.Value) // the workload numbers its records
		content := f.buildInput(n, r)
		r.Topic, r.Key, r.Value = content.Topic, string(content.Key), string(content.Value)
		for _, h := range content.Headers {
			r.Headers = append(r.Headers, app.Header{Key: h.Key, Value: string(h.Value), NullValue: h.Value == nil})
		}
		if _, err := producer.Send(r); err != nil {
			return err
		}
		sent := f.session.addLastSend(n, content)
		sent.content.Partition = f.session.history.Partitions[sent.Partition].Number
		identifyInput((*apphost.Process)(p), sent)
	}
	return nil
}

// buildInput returns input n, for which the workload has generated a default.
func (f *feeder) buildInput(n int, generated app.Record) Record {
	content := Record{Key: []byte(generated.Key), Value: []byte(generated.Value)}
	if build := f.session.spec.Record; build != nil {
		content = build(n)
	}
	content.Topic = cmp.Or(content.Topic, f.topics[(n-1)%len(f.topics)])
	if !slices.Contains(f.topics, content.Topic) {
		panic(fmt.Sprintf("Record(%d) has the topic %q, expected one of %q", n, content.Topic, f.topics))
	}
	return content
}
