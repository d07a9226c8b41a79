package broker

import "github.com/txnsim/txnsim/model/kafka"

// ReadPeerLogs implements group.Broker.
func (b *broker) ReadPeerLogs(tp kafka.TopicPartition) (logs [][]*kafka.Batch) {
	for _, node := range b.addresses.Brokers {
		peer := node.Program().(*Host)
		if files := peer.files.Get(tp); peer != b.Host && files != nil {
			logs = append(logs, files.Batches())
		}
	}
	return logs
}
