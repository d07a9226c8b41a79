// Package cluster assembles a controller and brokers in a world, enforces
// the fault budget, and checks Kafka's internal invariants.
package cluster

import (
	"fmt"

	"github.com/txnsim/txnsim/model/broker"
	"github.com/txnsim/txnsim/model/config"
	"github.com/txnsim/txnsim/model/controller"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/sim"
)

// Cluster is a simulated Kafka cluster: one controller and Config.Brokers brokers.
type Cluster struct {
	broker.Addresses
	World  *sim.World
	Config *config.Config

	controller *controller.Controller
	hosts      []*broker.Host
	budget     faultBudget
}

// New adds a cluster's nodes to w. Call CreateTopic for the initial topics, and then Start.
func New(w *sim.World, cfg *config.Config) *Cluster {
	c := &Cluster{World: w, Config: cfg, controller: controller.New(w, cfg)}
	c.Controller = c.controller.Node
	for i := range cfg.Brokers {
		h := broker.NewHost(w, kafka.BrokerID(i+1), cfg, &c.Addresses)
		h.Node.Disk.Ephemeral = cfg.EphemeralStorage
		c.hosts = append(c.hosts, h)
		c.Brokers = append(c.Brokers, h.Node)
	}
	w.DefineEffect(kafka.AddPartitionsFault, c.addPartition)
	if !cfg.Faults.Harsh {
		c.budget = faultBudget{cluster: c, recovering: make([]recovery, cfg.Brokers)}
		w.SetFaultFilter(c.budget.allowFault)
	}
	return c
}

// Start starts the controller and the brokers, with every broker registered and in the ISR.
func (c *Cluster) Start() {
	c.Controller.Start()
	for _, h := range c.hosts {
		h.Bootstrap = c.Image()
		h.Node.Start()
	}
}

// Image returns the controller's metadata.
func (c *Cluster) Image() *kafka.Image { return c.controller.Image() }

// ComputeCoordinatorReplicas returns the replicas, preferred leader first, of the internal
// partition that stores key. The partition need not exist yet.
func (c *Cluster) ComputeCoordinatorReplicas(coordinatorType kafka.CoordinatorType, key string) kafka.Brokers {
	return c.controller.ComputeInternalReplicas(c.Image().ComputeCoordinatorPartition(coordinatorType, key))
}

// CreateTopic creates a topic with the configured settings.
func (c *Cluster) CreateTopic(name string, partitions int) error {
	return c.CreateTopicWithOverrides(name, partitions, nil)
}

// CreateTopicWithOverrides is CreateTopic with overrides, whose keys have no "topic." prefix.
func (c *Cluster) CreateTopicWithOverrides(name string, partitions int, overrides config.Settings) error {
	t, configErr := c.Config.ResolveTopic(overrides)
	if configErr != nil {
		return fmt.Errorf("creating topic %q: %w", name, configErr)
	}
	request := t.NewCreateRequest(name, partitions)
	request.Configs = overrides
	err := c.controller.CreateTopic(request)
	if err != kafka.None {
		return fmt.Errorf("creating topic %q with %d partitions and replication factor %d: %w", name, partitions, t.ReplicationFactor, err)
	}
	return nil
}

func (c *Cluster) addPartition(f sim.Fault, _ *sim.Node) (description string, heal func()) {
	t := c.Image().Topic(f.Target)
	if t == nil || !c.Controller.Up() {
		return "", nil
	}
	count := len(t.Partitions) + 1
	if c.controller.CreatePartitions(&kafka.CreatePartitions{Topic: t.Name, Count: count}) != kafka.None {
		return "", nil
	}
	return fmt.Sprintf("grows to %d partitions", count), nil
}
