package wire

import (
	"math"
	"regexp"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/txnsim/txnsim/model/kafka"
)

// The values of DescribeCluster's EndpointType (KIP-919).
const (
	brokerEndpoint     = 1
	controllerEndpoint = 2
)

func (x *exchange) handleDescribeCluster(req *kmsg.DescribeClusterRequest, resp *kmsg.DescribeClusterResponse) {
	if req.Version >= 1 && req.EndpointType != brokerEndpoint {
		resp.ErrorCode = kerr.UnsupportedEndpointType.Code
		if req.EndpointType == controllerEndpoint {
			resp.ErrorCode = kerr.MismatchedEndpointType.Code
		}
		return
	}
	r := &kafka.Metadata{}
	x.enqueueRequest(r, func() {
		resp.ClusterID = clusterID
		resp.ControllerID = int32(x.conn.broker)
		for i, b := range r.Reply.Image.Brokers {
			if b.Fenced && !req.IncludeFencedBrokers {
				continue
			}
			address := x.resolveAddress(kafka.BrokerID(i + 1))
			resp.Brokers = append(resp.Brokers, kmsg.DescribeClusterResponseBroker{NodeID: int32(i + 1), Host: address.Host, Port: address.Port, IsFenced: b.Fenced})
		}
	})
}

func (x *exchange) handleListTransactions(req *kmsg.ListTransactionsRequest, resp *kmsg.ListTransactionsResponse) {
	const maxMillis = math.MaxInt64 / int64(time.Millisecond)
	r := &kafka.ListTransactions{States: req.StateFilters, ProducerIDs: req.ProducerIDFilters, MinDuration: -1}
	if req.Version >= 1 && req.DurationFilterMillis >= 0 {
		r.MinDuration = time.Duration(min(req.DurationFilterMillis, maxMillis)) * time.Millisecond
	}
	if pattern := fromNullableString(req.TransactionalIDPattern); pattern != "" {
		// Kafka uses RE2 too, and matches the whole id.
		var err error
		r.IDPattern, err = regexp.Compile("^(?:" + pattern + ")$")
		if err != nil {
			resp.ErrorCode = kerr.InvalidRegularExpression.Code
			return
		}
	}
	x.enqueueRequest(r, func() {
		resp.ErrorCode = int16(r.Reply.Error)
		resp.UnknownStateFilters = r.Reply.UnknownStates
		for _, t := range r.Reply.Transactions {
			resp.TransactionStates = append(resp.TransactionStates, kmsg.ListTransactionsResponseTransactionState{
				TransactionalID: string(t.ID), ProducerID: t.ProducerID, TransactionState: t.State.String(),
			})
		}
	})
}
