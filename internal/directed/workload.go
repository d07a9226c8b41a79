package directed

import (
	"strconv"
	"time"

	"github.com/txnsim/txnsim/model/config"
)

// Names of the nodes that exist in every probe's run.
const (
	producerNode   = "producer-1" // also its transactional.id
	controllerNode = "controller"
)

// buildProducerWorkload has one producer write recordCount records to one partition, one
// for each transaction. The delay before each is uniform in [0, 2*meanInterval].
func buildProducerWorkload(recordCount int, meanInterval time.Duration) config.Settings {
	return config.Settings{
		"workload.producers":               "1",
		"workload.partitions":              "1",
		"workload.records":                 strconv.Itoa(recordCount),
		"workload.records.per.transaction": "1",
		"workload.interval.ms":             strconv.FormatInt(meanInterval.Milliseconds(), 10),
	}
}
