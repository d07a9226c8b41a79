package app

import (
	"fmt"

	"github.com/txnsim/txnsim/model/admin"
)

// Admin is a KafkaAdminClient.
type Admin = admin.Admin

// Admin returns a new admin client with Kafka's default settings.
func (p *Process) Admin() *Admin {
	p.node().Task()
	p.host().ExtendStallTimeout(admin.APITimeout)
	return admin.New(p.buildClientEnv())
}

// CreateTopic creates a topic configured by the scenario's topic.* settings and then by
// overrides, whose keys have no prefix, such as "cleanup.policy".
func (d *Deployment) CreateTopic(name string, partitionCount int, overrides Settings) {
	if _, exists := d.findTable(name); exists {
		d.host().RecordDeployError(fmt.Errorf("topic name %q is already used by a table", name))
		return
	}
	if err := d.host().Cluster.CreateTopicWithOverrides(name, partitionCount, overrides); err != nil {
		d.host().RecordDeployError(err)
	}
}
