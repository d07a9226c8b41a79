package pgtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/checker"
	"github.com/txnsim/txnsim/servicetest"
	"github.com/txnsim/txnsim/sim"
)

var orderOptions = Options{Schema: "CREATE TABLE orders (id int)", Effects: []Effects{{Table: "orders", Query: "SELECT id FROM orders"}}}

type connectFunc func() (*pgx.Conn, error)

// newSystem returns one instance that calls handle for each of requestCount requests. It uses no Kafka client.
func newSystem(database *Database, requestCount int, handle func(connect connectFunc, n int) error) servicetest.System {
	run := func(ctx context.Context, in servicetest.Instance) error {
		config, err := pgx.ParseConfig(in.DatabaseURL)
		if err != nil {
			return err
		}
		config.DialFunc = in.DialContext
		connect := func() (*pgx.Conn, error) { return pgx.ConnectConfig(context.Background(), config) }
		return in.ServeRequests(ctx, func(n int) error { return handle(connect, n) })
	}
	return servicetest.System{
		Client: servicetest.FranzGo, Database: database, Settings: txnsim.Settings{"workload.records": fmt.Sprint(requestCount)},
		Services: []servicetest.Service{{Run: run, InstanceCount: 1, ServesRequests: true}},
	}
}

// insertOrder runs a transaction on a new connection, with a timeout of 5 s. It calls beforeCommit inside it.
func insertOrder(connect connectFunc, n int, beforeCommit func(pgx.Tx) error) error {
	conn, err := connect()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	defer conn.Close(ctx)
	return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		if _, err := tx.CopyFrom(ctx, pgx.Identifier{"orders"}, []string{"id"}, pgx.CopyFromRows([][]any{{n}})); err != nil {
			return err
		}
		return beforeCommit(tx)
	})
}

func skipCallback(pgx.Tx) error { return nil }

func TestDatabase(t *testing.T) {
	database := New(t, orderOptions)

	t.Run("a retry after a lost COMMIT response duplicates the row", func(t *testing.T) {
		system := newSystem(database, 2, func(connect connectFunc, n int) error {
			if insertOrder(connect, n, skipCallback) == nil {
				return nil
			}
			return insertOrder(connect, n, skipCallback)
		})
		servicetest.Play(t, system)
		simulator, err := txnsim.New(servicetest.NewScenario(t, system))
		if err != nil {
			t.Fatal(err)
		}
		hold := sim.Fault{Kind: sim.Hold, On: &sim.Trigger{Event: "COMMIT", Reply: true}, For: time.Minute}
		report, err := simulator.Replay(txnsim.Schedule{Faults: []sim.Fault{hold}})
		if err != nil {
			t.Fatal(err)
		}
		if report.Verdict != txnsim.Violated || report.Counterexample.Anomaly.Kind != checker.DuplicateEffect || !strings.Contains(report.String(), "to table orders for service-1") {
			t.Errorf("expected a duplicate effect with its commits in the story, got %v", report)
		}
	})

	t.Run("a lock wait takes virtual time", func(t *testing.T) {
		lock := func(tx pgx.Tx) error {
			_, err := tx.Exec(context.Background(), "SELECT pg_advisory_xact_lock(1)")
			return err
		}
		var waitTime time.Duration
		servicetest.Play(t, newSystem(database, 1, func(connect connectFunc, n int) error {
			holder, err := connect()
			if err != nil {
				return err
			}
			if _, err := holder.Exec(context.Background(), "SELECT pg_advisory_lock(1)"); err != nil {
				return err
			}
			time.AfterFunc(3*time.Second, func() { holder.Close(context.Background()) })
			start := time.Now()
			err = insertOrder(connect, n, lock)
			waitTime = time.Since(start)
			return err
		}))
		if waitTime.Round(time.Second) != 3*time.Second {
			t.Errorf("the transaction took %v, expected 3s", waitTime)
		}
	})

	for _, target := range []string{"service-1", NodeName} {
		t.Run("a crash of "+target+" rolls back", func(t *testing.T) {
			var firstErr error
			system := newSystem(database, 2, func(connect connectFunc, n int) error {
				err := insertOrder(connect, n, skipCallback)
				if n == 1 {
					firstErr = err
					time.Sleep(5 * time.Second)
				}
				return err
			})
			system.Invariant = func(servicetest.State) error {
				return database.Inspect(func(ctx context.Context, conn *pgx.Conn) error {
					var ids string
					err := conn.QueryRow(ctx, "SELECT coalesce(string_agg(id::text, ','), '') FROM orders").Scan(&ids)
					if err == nil && ids != "2" {
						return fmt.Errorf("the orders are %q, expected only 2", ids)
					}
					return err
				})
			}
			servicetest.Play(t, system, sim.Fault{Kind: sim.Crash, Target: target, On: &sim.Trigger{Event: "COPY", Reply: true}, For: time.Second})
			if firstErr == nil {
				t.Error("the first transaction succeeded, expected an error")
			}
		})
	}
}

// fatalRecorder records the message of Fatal, and panics with errFatal.
type fatalRecorder struct {
	testing.TB
	message string
}

var errFatal = errors.New("Fatal was called")

func (r *fatalRecorder) Fatal(arguments ...any) {
	r.message = fmt.Sprint(arguments...)
	panic(errFatal)
}

func TestErrorsOmitPassword(t *testing.T) {
	for _, serverURL := range []string{"postgres://user:secret@[invalid", "user=user password=secret host=" + t.TempDir()} {
		recorder := &fatalRecorder{TB: t}
		func() {
			defer func() { _ = recover() }()
			New(recorder, Options{ServerURL: serverURL})
		}()
		if !strings.HasPrefix(recorder.message, "pgtest:") || strings.Contains(recorder.message, "secret") {
			t.Errorf("got the message %q, expected a failure without the password", recorder.message)
		}
	}
}

func TestNothingOutlivesTest(t *testing.T) {
	var socketDirectory string
	t.Run("temporary server", func(t *testing.T) {
		serverURL := startServer(t)
		var name string
		t.Run("named server", func(t *testing.T) {
			database := New(t, Options{ServerURL: serverURL})
			name, socketDirectory = database.config.Database, database.config.Host
		})
		config, err := pgx.ParseConfig(serverURL)
		if err != nil {
			t.Fatal(err)
		}
		if err := executeOnServer(config, "CREATE DATABASE "+name); err != nil {
			t.Errorf("expected %s to have been dropped: %v", name, err)
		}
	})
	if _, err := os.Stat(socketDirectory); socketDirectory == "" || !errors.Is(err, os.ErrNotExist) {
		t.Errorf("expected %q to have been removed, got %v", socketDirectory, err)
	}
}
