package grade

import (
	"strconv"
	"time"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/app"
)

var changelog = app.TopicPartition{Topic: "changelog"}

// Recover grades the exercise of lesson 12.
func Recover(recoverStore func(*app.Store) int64) txnsim.Scenario {
	settings := txnsim.Settings{"faults": "crash,restart", "workload.partitions": "1", "workload.interval.ms": "3000"}
	return newScenario("recover", settings, exactlyOnce, func(d *app.Deployment) {
		d.Topics("orders", changelog.Topic)
		d.MustProcess("counter", "orders")
		d.MustCount(changelog.Topic)
		d.Start("shop", 1, new(orderPublisher).publishOrders)
		d.StartStateful("counter", 1, func(p *app.Process) error {
			c := counter{p: p, store: p.OpenStore(changelog), producer: p.Producer(app.Settings{"transactional.id": p.Name})}
			checkpoint, hasCheckpoint := c.store.Checkpoint()
			c.changelogOffset = recoverStore(c.store)
			p.Assertf(!hasCheckpoint || c.changelogOffset == checkpoint,
				"a store with a checkpoint is reused: Recover returned offset %d, expected %d", c.changelogOffset, checkpoint)
			return c.countOrders()
		})
		d.AttachDisks("counter")
	})
}

// counter counts orders by key in a local store and its changelog.
type counter struct {
	p               *app.Process
	store           *app.Store
	producer        *app.Producer
	changelogOffset int64 // of the first record that the store lacks
}

func (c *counter) countOrders() error {
	consumer := c.p.Consumer(app.Settings{"group.id": "counter"})
	err := c.producer.InitTransactions()
	if err == nil {
		err = c.restoreStore()
	}
	if err == nil {
		err = consumer.AssignTopics("orders")
	}
	if err == nil {
		err = runPollLoop(c.p, consumer, func(orders []app.Record) error { return c.commitCounts(orders, consumer) })
	}
	if err == nil {
		c.store.WriteCheckpoint(c.changelogOffset)
	}
	return err
}

// restoreStore applies the committed records of the changelog, up to its high watermark.
func (c *counter) restoreStore() error {
	ends, err := c.p.Consumer(app.Settings{"isolation.level": "read_uncommitted"}).EndOffsets(changelog)
	consumer := c.p.Consumer(nil)
	defer consumer.Close()
	if err == nil {
		err = consumer.Assign(changelog)
	}
	if err == nil {
		err = consumer.Seek(app.Offset{TopicPartition: changelog, Offset: c.changelogOffset})
	}
	for err == nil && c.changelogOffset < ends[0].Offset {
		var records []app.Record
		records, err = consumer.Poll(time.Second)
		c.store.Restore(records...)
		if err == nil {
			c.changelogOffset, err = consumer.Position(changelog)
		}
	}
	return err
}

func (c *counter) commitCounts(orders []app.Record, consumer *app.Consumer) error {
	if err := c.producer.BeginTransaction(); err != nil {
		return err
	}
	var last app.Delivery
	for _, order := range orders {
		count, _ := strconv.Atoi(c.store.Get(order.Key))
		order.Value = strconv.Itoa(count + 1)
		c.store.Put(order)
		var err error
		last, err = c.producer.Send(order.To(changelog.Topic))
		if err != nil {
			return err
		}
	}
	offset, err := last.Wait()
	c.changelogOffset = offset + 1
	if err == nil {
		err = c.producer.SendOffsetsToTransaction(app.OffsetsAfter(orders...), consumer.GroupMetadata())
	}
	if err != nil {
		return err
	}
	return c.producer.CommitTransaction()
}
