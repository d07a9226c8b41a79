package protocols

import (
	"errors"
	"fmt"

	"github.com/txnsim/txnsim/app"
)

// sink is the destination of a job's output. Subtasks call beginTxn. The job manager calls the
// other methods to end the transactions of failed subtasks.
type sink interface {
	beginTxn(id string) (transaction, error)
	commitPreparedTxn(preparedTxn) error
	abortTxn(id string) error
	// abortZombies aborts the transactions that earlier attempts have prepared since the restore.
	abortZombies(attempt int) error
}

type transaction interface {
	writeRecords([]app.Record) error
	precommitTxn() (state string, err error)
	commitTxn() error
	// closeTxn aborts the transaction, unless it is pre-committed.
	closeTxn()
}

// kafkaSink uses one producer for each transaction. An open transaction acts as a prepared
// one, but without two-phase commit Kafka aborts it after transaction.timeout.ms.
type kafkaSink struct{ p *app.Process }

type kafkaTransaction struct{ producer *app.Producer }

func newKafkaSink(p *app.Process) sink { return kafkaSink{p} }

func (s kafkaSink) beginTxn(id string) (transaction, error) {
	producer := s.p.Producer(app.Settings{"transactional.id": id})
	if err := retryOnTimeout(producer.InitTransactions); err != nil {
		return nil, err
	}
	return kafkaTransaction{producer}, producer.BeginTransaction()
}

func (s kafkaSink) commitPreparedTxn(txn preparedTxn) error {
	producer := s.p.Producer(app.Settings{"transactional.id": txn.ID})
	defer producer.Close()
	state, err := app.ParsePreparedTxn(txn.State)
	if err == nil {
		err = producer.ResumeTransaction(state)
	}
	if err == nil {
		err = retryOnTimeout(producer.CommitTransaction)
	}
	return err
}

func (s kafkaSink) abortTxn(id string) error {
	producer := s.p.Producer(app.Settings{"transactional.id": id})
	defer producer.Close()
	return retryOnTimeout(producer.InitTransactions)
}

func (kafkaSink) abortZombies(int) error { return nil } // abortTxn has fenced them

func (t kafkaTransaction) writeRecords(records []app.Record) error {
	for _, record := range records {
		if _, err := t.producer.Send(record.To("output")); err != nil {
			return err
		}
	}
	return nil
}

func (t kafkaTransaction) precommitTxn() (string, error) {
	state, err := t.producer.Precommit()
	return state.String(), err
}

func (t kafkaTransaction) commitTxn() error {
	defer t.closeTxn()
	return retryOnTimeout(t.producer.CommitTransaction)
}

func (t kafkaTransaction) closeTxn() { t.producer.Close() }

// databaseSink uses XA transactions, which never time out.
type databaseSink struct{ db *app.DB }

type databaseTransaction struct {
	db *app.DB
	tx *app.Tx
	id string
}

func newDatabaseSink(p *app.Process) sink { return databaseSink{p.Database("db")} }

func (s databaseSink) beginTxn(id string) (transaction, error) {
	return databaseTransaction{s.db, s.db.Begin(), id}, nil
}

func (s databaseSink) commitPreparedTxn(txn preparedTxn) error { return s.db.CommitPrepared(txn.ID) }

func (s databaseSink) abortTxn(id string) error { return s.db.RollbackPrepared(id) }

func (s databaseSink) abortZombies(attempt int) error {
	ids, err := s.db.Prepared()
	for _, id := range ids {
		var txnAttempt int
		_, _ = fmt.Sscanf(id, "attempt%d", &txnAttempt) // an id in another format counts as attempt 0
		if txnAttempt < attempt {
			err = errors.Join(err, s.abortTxn(id))
		}
	}
	return err
}

func (t databaseTransaction) writeRecords(records []app.Record) error {
	t.tx.Insert("output", records...)
	return nil // precommitTxn reports an insert failure
}

func (t databaseTransaction) precommitTxn() (string, error) { return "", t.tx.Prepare(t.id) }

func (t databaseTransaction) commitTxn() error { return t.db.CommitPrepared(t.id) }

func (t databaseTransaction) closeTxn() { t.tx.Rollback() }
