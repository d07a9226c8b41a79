package app

import (
	"fmt"
	"slices"

	"github.com/txnsim/txnsim/model/database"
)

type (
	// DB is a connection to a database.
	DB = database.Client
	// Tx is a transaction of a database.
	Tx = database.Tx
)

// Errors of the database calls. Package database documents each.
var (
	ErrRolledBack = database.ErrRolledBack
	ErrNoAnswer   = database.ErrNoAnswer
)

// Database starts a database with tables of records. Keyed rows need no table.
func (d *Deployment) Database(name string, tables ...string) {
	h := d.host()
	if h.World.Node(name) != nil {
		h.RecordDeployError(fmt.Errorf("Deployment.Database: name %q is already used by a node", name))
		return
	}
	for i, table := range tables {
		if _, exists := d.findLog(table); exists || slices.Contains(tables[:i], table) {
			h.RecordDeployError(fmt.Errorf("Deployment.Database: table name %q is already used by a topic or table", table))
		}
	}
	db := database.New(h.World, h.Recorder, name, tables...)
	db.Measure = func(metric string, value float64) { h.RecordMeasurement(name, metric, value) }
	h.Databases = append(h.Databases, db)
	h.RegisterTimeouts(database.LockTimeout, database.SocketTimeout)
}

// Database returns a new connection to a database of the deployment.
func (p *Process) Database(name string) *DB {
	p.node().Task()
	db := p.host().FindDatabase(name)
	if db == nil {
		panic(fmt.Sprintf("Process.Database: no database %q is deployed", name))
	}
	return db.Connect(p.node(), p.hostProcess().ApplicationName())
}
