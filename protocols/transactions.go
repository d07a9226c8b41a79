package protocols

import (
	"errors"
	"time"

	"github.com/txnsim/txnsim/app"
)

// Transactions writes each batch to several partitions atomically, and aborts one transaction
// in app.abort.one.in (0 for none), while a reader consumes them. Each record takes
// app.processing.ms to create.
func Transactions() app.Protocol {
	return app.Protocol{
		Name:   "transactions",
		Params: []app.Param{{Key: "app.abort.one.in", Default: 8}, {Key: "app.processing.ms"}},
		Deploy: func(d *app.Deployment) {
			d.Topics("events")
			d.Start("producer", d.Workload.Producers, func(p *app.Process) error {
				return writeTransactions(p, d.Number("app.abort.one.in"), d.Millis("app.processing.ms"))
			})
			d.Start("reader", 1, newTopicReader("events"))
		},
	}
}

var errRandomAbort = errors.New("the application aborted the transaction (app.abort.one.in)")

// writeTransactions sends each batch of the workload in one transaction.
func writeTransactions(p *app.Process, abortOneIn int, processingTime time.Duration) error {
	producer := p.Producer(app.Settings{"transactional.id": p.Name})
	defer producer.Close()
	if err := retryOnTimeout(producer.InitTransactions); err != nil {
		return err
	}
	for batch := range p.Batches("events") {
		_, err := runTransaction(producer, func() error {
			for record := range batch {
				if processingTime > 0 {
					p.Sleep(processingTime)
				}
				if _, err := producer.Send(record); err != nil {
					return err
				}
			}
			if abortOneIn > 0 && p.Rand().OneIn(abortOneIn) {
				return errRandomAbort
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
