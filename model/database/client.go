package database

import (
	"fmt"
	"time"

	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/model/client"
	"github.com/txnsim/txnsim/model/event"
	"github.com/txnsim/txnsim/model/kafka"
	"github.com/txnsim/txnsim/model/rpc"
	"github.com/txnsim/txnsim/sim"
)

// SocketTimeout is the client's response timeout, after which it closes the connection.
const SocketTimeout = 10 * time.Second

// Client is one connection, which reconnects on demand. It supports one task
// and one open transaction at a time.
type Client struct {
	server  *Server
	node    *sim.Node
	id      checker.ClientID
	channel *rpc.Channel
	openTx  *Tx

	callCompleted sim.Cond
	onResponse    rpc.Callback
	callError     kafka.Error
}

// Connect returns a client on node. The history attributes its reads to group.
func (s *Server) Connect(node *sim.Node, group string) *Client {
	c := &Client{
		server: s, node: node, id: s.recorder.AddClient(checker.Client{Name: node.Name, Group: group}),
		channel: rpc.NewChannel(node, s.Node, rpc.Backoff{Initial: 100 * time.Millisecond, Max: time.Second}),
	}
	c.onResponse = func(err kafka.Error) {
		c.callError = err
		c.callCompleted.Broadcast()
	}
	return c
}

// executeStatement sends st and blocks task until the response. st.reply must not be read after an error.
func (c *Client) executeStatement(task *sim.Task, st *statement) error {
	if c.channel.InFlightCount() > 0 {
		panic(fmt.Sprintf("concurrent use of one connection to database %s: each task needs its own", c.server.Node.Name))
	}
	wasConnected := c.channel.IsConnected()
	c.channel.Call(st, SocketTimeout, c.onResponse)
	c.callCompleted.WaitUntil(task, sim.Never, func() bool { return c.channel.InFlightCount() == 0 })
	if c.callError != kafka.None {
		if c.callError != kafka.RequestTimedOut || !wasConnected { // the channel reports only a request's timeout, and not a connection's
			sim.Emit(c.node, event.RequestDisconnected{Request: event.Request{Name: st.Name()}, Server: c.server.Node.Name})
		}
		return fmt.Errorf("%w to %s", ErrNoAnswer, st.Name())
	}
	return st.reply.err
}

func (c *Client) mustFindTable(name string) *table {
	t := c.server.findTable(name)
	if t == nil {
		panic(fmt.Sprintf("the database %s has no table %q", c.server.Node.Name, name))
	}
	return t
}

// After returns up to 500 committed rows of a table whose ids are above id, in
// order. A record's Offset is its id, and ids count from 1.
func (c *Client) After(table string, id int64) ([]client.Record, error) {
	return c.selectRecords(c.node.Call("After"), &statement{kind: selectAfter, table: c.mustFindTable(table), id: id})
}

// Unmarked is like After, for the rows that Mark has not flagged.
func (c *Client) Unmarked(table string) ([]client.Record, error) {
	return c.selectRecords(c.node.Call("Unmarked"), &statement{kind: selectUnmarked, table: c.mustFindTable(table)})
}

func (c *Client) selectRecords(task *sim.Task, st *statement) ([]client.Record, error) {
	if err := c.executeStatement(task, st); err != nil {
		return nil, err
	}
	return c.convertSelectedRows(st), nil
}

// convertSelectedRows returns the rows of st's reply as records that c has read.
func (c *Client) convertSelectedRows(st *statement) []client.Record {
	if len(st.reply.rows) == 0 {
		return nil
	}
	records := make([]client.Record, len(st.reply.rows))
	for i, r := range st.reply.rows {
		records[i] = client.Record{
			Topic: st.table.name, Key: r.key, Value: r.value, Headers: r.headers, Offset: r.id,
			Origin: client.Origin{Record: checker.Record{Partition: st.table.partition, Value: r.record}, Reader: c.id},
		}
	}
	if c.node.IsObserved(event.KindRecordsSelected) {
		sim.Emit(c.node, event.RecordsSelected{Records: collectRecordIDs(st.reply.rows), Table: st.table.name})
	}
	return records
}

// Mark sets the flag of a row that After or Unmarked returned, in its own transaction.
// It blocks while another transaction holds the row's lock.
func (c *Client) Mark(r client.Record) error {
	task := c.node.Call("Mark")
	return c.executeStatement(task, c.newMarkStatement(mark, r))
}

func (c *Client) newMarkStatement(kind statementKind, r client.Record) *statement {
	t := c.mustFindTable(r.Topic)
	if r.Origin.Record.Value == 0 || r.Origin.Record.Partition != t.partition {
		panic(fmt.Sprintf("Mark: the record was not returned by After, Unmarked or LockUnmarked for table %q", r.Topic))
	}
	return &statement{kind: kind, table: t, id: r.Offset}
}

// Prepared returns the names of the transactions that are in doubt, oldest first.
func (c *Client) Prepared() ([]string, error) {
	st := &statement{kind: listPrepared}
	err := c.executeStatement(c.node.Call("Prepared"), st)
	if err != nil {
		return nil, err
	}
	return st.reply.names, nil
}

// CommitPrepared commits a transaction that any client has prepared. It is
// idempotent: an unknown name is not an error.
func (c *Client) CommitPrepared(name string) error {
	return c.resolvePrepared(c.node.Call("CommitPrepared"), commitPrepared, name)
}

// RollbackPrepared rolls back a prepared transaction. Like CommitPrepared, it is idempotent.
func (c *Client) RollbackPrepared(name string) error {
	return c.resolvePrepared(c.node.Call("RollbackPrepared"), rollbackPrepared, name)
}

func (c *Client) resolvePrepared(task *sim.Task, kind statementKind, name string) error {
	st := &statement{kind: kind, key: requirePreparedName(name)}
	err := c.executeStatement(task, st)
	if err == nil && st.reply.txn != 0 {
		c.server.recorder.RecordTxnEnd(st.reply.txn, kind == commitPrepared)
		if kind == rollbackPrepared {
			c.server.recorder.RecordVoluntaryAbort(st.reply.txn)
		}
	}
	return err
}

func requirePreparedName(name string) string {
	if name == "" {
		panic(`name="": the name of a prepared transaction must not be empty`)
	}
	return name
}
