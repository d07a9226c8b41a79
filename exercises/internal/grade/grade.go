// Package grade builds the scenario and the expected guarantees of each exercise.
// It generates the workload, so a solution cannot pass by processing fewer records.
package grade

import (
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/app"
)

// newScenario uses safe Kafka settings, so that only the solution can cause a violation.
func newScenario(name string, settings txnsim.Settings, expect []txnsim.Guarantee, deploy func(*app.Deployment)) txnsim.Scenario {
	s := txnsim.Builtin("consume-transform-produce").With(txnsim.Settings{"workload.records": "24"}).With(settings)
	s.Name, s.About, s.Expect = name, "An exercise of the course.", expect
	s.Protocol = app.Protocol{Name: name, Deploy: deploy}
	return s
}

var (
	atLeastOnce = []txnsim.Guarantee{txnsim.NoLoss, txnsim.Live}
	exactlyOnce = []txnsim.Guarantee{txnsim.ExactlyOnce, txnsim.Live}
)

// orderPublisher publishes the workload to the topic "orders".
type orderPublisher struct {
	repeatOneIn  int // 0 disables duplicates
	acknowledged int64
}

func (s *orderPublisher) publishOrders(p *app.Process) error {
	producer := p.CarefulProducer(nil)
	defer producer.Close()
	for orders := range p.Requests() {
		if s.repeatOneIn > 0 && p.Rand().OneIn(s.repeatOneIn) {
			orders = append(orders, orders[0])
		}
		for _, order := range orders {
			delivery, err := producer.Send(order.To("orders"))
			if err == nil {
				_, err = delivery.Wait()
			}
			if err != nil {
				return err
			}
			s.acknowledged++
		}
	}
	return nil
}

// wrapWithGroupConsumer runs main with a consumer of the topic "orders".
func wrapWithGroupConsumer(group string, main func(*app.Process, *app.Consumer) error) func(*app.Process) error {
	return func(p *app.Process) error {
		consumer := p.Consumer(app.Settings{"group.id": group})
		defer consumer.Close()
		if err := consumer.Subscribe("orders"); err != nil {
			return err
		}
		return main(p, consumer)
	}
}

// runPollLoop passes the records of each poll to handle, until either fails.
func runPollLoop(p *app.Process, consumer *app.Consumer, handle func([]app.Record) error) (err error) {
	for err == nil && p.Running() {
		var records []app.Record
		records, err = consumer.Poll(time.Second)
		if len(records) > 0 {
			err = handle(records)
		}
	}
	return err
}

// startReader starts a reader, and returns the set of values that it has read from topic.
func startReader(d *app.Deployment, topic string) map[string]bool {
	seen := map[string]bool{}
	d.Start("reader", 1, func(p *app.Process) error {
		consumer := p.Consumer(nil)
		defer consumer.Close()
		if err := consumer.AssignTopics(topic); err != nil {
			return err
		}
		return runPollLoop(p, consumer, func(records []app.Record) error {
			for _, record := range records {
				seen[record.Value] = true
			}
			return nil
		})
	})
	return seen
}

// runPeriodicAction calls action every two seconds until it fails or the run ends.
func runPeriodicAction(p *app.Process, action func() error) (err error) {
	for ; err == nil && p.Running(); p.Idle(2 * time.Second) {
		err = action()
	}
	return err
}
