package protocols

import (
	"time"

	"github.com/txnsim/txnsim/app"
)

// Produce sends records and relies on the producer's retries, while a reader consumes them.
// When buffer.memory is full, app.full selects whether to block or to drop the record.
// app.rate limits each producer to that many records a second.
func Produce() app.Protocol {
	return app.Protocol{
		Name:   "produce",
		Params: withProducerParams(app.Param{Key: "app.full", Choices: []string{"block", "drop"}}, app.Param{Key: "app.rate"}),
		Deploy: func(d *app.Deployment) {
			f := newWorkloadProducer(d, "events")
			f.measure = true
			f.drop = d.Param("app.full") == "drop"
			rate := d.Number("app.rate")
			if rate > 0 {
				f.minInterval = time.Second / time.Duration(rate)
			}
			d.Topics("events")
			d.Start("producer", d.Workload.Producers, f.produceRecords)
			d.Start("reader", 1, newTopicReader("events"))
		},
	}
}
