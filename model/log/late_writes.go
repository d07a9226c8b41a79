package log

import (
	"math"

	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/kafka"
)

// JoinsLaterTxn reports whether config.RejectLateProduce rejects a write: its own
// transaction has its marker in this log, and a later one includes the partition.
// That fix is idealised, since Kafka's requests carry no kafka.WriteOrigin.
func (l *Log) JoinsLaterTxn(from kafka.Producer, origin kafka.WriteOrigin, guard VerificationGuard) bool {
	if !l.features.Has(config.RejectLateProduce) || origin.Ordinal == 0 {
		return false
	}
	index, found := l.findProducer(from.ID)
	if !found {
		return false
	}
	p := l.producers[index]
	switch {
	case origin.Ordinal > p.endedOrdinal || from.Epoch != p.Epoch:
		return false
	case guard == Unverified:
		// Any other unverified write opens a hanging transaction, which is a different defect.
		return origin.IsSuperseded(from)
	default:
		hasValidGuard := guard != NoGuard && guard == p.verification.guard
		return hasValidGuard || l.isVerified(p, from.Epoch)
	}
}

// endsLaterTxn reports whether a fix rejects m, because the producer's open
// transaction began after the one that m was sent for.
func (l *Log) endsLaterTxn(p *producerState, m *kafka.TxnMarker) bool {
	switch {
	case !p.hasOngoingTxn(m.Producer.Epoch):
		return false
	case m.V2:
		// A v2 marker has a bumped epoch, so a transaction open at that epoch is the next one (KIP-1228).
		isChecked := l.features.Has(config.StrictMarkerEpoch) || l.features.Has(config.RejectLateMarker)
		return isChecked && p.Epoch != math.MaxInt16
	case !l.features.Has(config.RejectLateMarker) || m.Ordinal == 0:
		return false
	case p.writtenOrdinal == 0:
		// A group coordinator's batches have no ordinal, so only a duplicate marker is detected.
		return m.Ordinal <= p.endedOrdinal
	default:
		return m.Ordinal.Precedes(p.writtenOrdinal)
	}
}
