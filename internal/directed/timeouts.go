package directed

import (
	"time"

	"github.com/txnsim/txnsim/model/config"
)

// maxAwaitedTimeout is the longest timeout that a schedule waits for. It bounds the
// cost of a run when a setting is effectively infinite, such as 2147483647 ms.
const maxAwaitedTimeout = 30 * time.Minute

func capTimeout(timeout time.Duration) time.Duration { return min(timeout, maxAwaitedTimeout) }

// getGroupTimeouts returns the session timeout and the heartbeat interval under cfg's group.protocol.
func getGroupTimeouts(cfg *config.Config) (session, heartbeat time.Duration) {
	if cfg.Consumer.ConsumerProtocol {
		return cfg.Broker.ConsumerSessionTimeout, cfg.Broker.ConsumerHeartbeatInterval
	}
	return cfg.Consumer.SessionTimeout, cfg.Consumer.HeartbeatInterval
}
