package conformance

// requestVersions holds the version that a producer sends of each request.
type requestVersions struct {
	initProducerID     int16
	addPartitionsToTxn int16
	addOffsetsToTxn    int16
	produce            int16
	txnOffsetCommit    int16
	endTxn             int16
}

// protocolVersions maps a transaction protocol to the versions that a script uses by default.
var protocolVersions = map[int]requestVersions{
	1: {initProducerID: 5, addPartitionsToTxn: 3, addOffsetsToTxn: 4, produce: 11, txnOffsetCommit: 4, endTxn: 4},
	2: {initProducerID: 5, addPartitionsToTxn: 3, addOffsetsToTxn: 4, produce: 12, txnOffsetCommit: 5, endTxn: 5},
}

// clientVersions maps each value of the option client= to the versions that the library
// sends to Kafka 3.9 and 4.4. All of them belong to transaction protocol v1.
var clientVersions = map[string]requestVersions{
	// librdkafka 2.16.0: rdkafka_request.c, rdkafka_txnmgr.c and rdkafka_msgset_writer.c.
	"librdkafka": {initProducerID: 4, addPartitionsToTxn: 0, addOffsetsToTxn: 0, produce: 10, txnOffsetCommit: 3, endTxn: 1},
	// sarama 1.62.0 with its default Config.Version, 2.8: transaction_manager.go and produce_set.go.
	"sarama": {initProducerID: 4, addPartitionsToTxn: 3, addOffsetsToTxn: 3, produce: 9, txnOffsetCommit: 3, endTxn: 3},
}

// parseClient reads old and client= from the step that declares a producer, and
// returns the producer's transaction protocol and request versions.
func (s *step) parseClient(clusterProtocol int) (protocol int, versions requestVersions) {
	client := s.readOption("client")
	if client != "" {
		versions, known := clientVersions[client]
		if !known {
			s.recordErrorf("client=%s: expected librdkafka or sarama", client)
		}
		return 1, versions
	}
	if s.readFlag("old") {
		return 1, protocolVersions[1]
	}
	return clusterProtocol, protocolVersions[clusterProtocol]
}
