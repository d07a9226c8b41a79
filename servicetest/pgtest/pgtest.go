// Package pgtest puts a real PostgreSQL database behind the simulated network of package servicetest.
//
// Services connect with pgx or database/sql, using the Instance's DatabaseURL and dialer. Their
// connections can be delayed and lost, a COMMIT can take effect without its response arriving, and
// lock waits take virtual time. docs/services.md is the manual.
package pgtest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/txnsim/txnsim/internal/realclient"
)

// Options configures a Database.
type Options struct {
	// ServerURL names an existing server, and a role that may create databases. The test creates one
	// database there, and drops it. If ServerURL is empty, a temporary server is started with initdb.
	ServerURL string
	// Schema is the SQL that is executed in the empty database before each run.
	Schema string
	// Effects map rows to the inputs whose effects they are, for the checker.
	Effects []Effects
	// Watches add other rows to the story.
	Watches []Watch
}

// Effects is a set of rows, each the effect of one input.
type Effects struct {
	// Table names the set in reports and in System.AtomicSets.
	Table string
	// Query returns one row for each effect, with the input's number as its only column.
	// It is executed after every commit. A row that later disappears counts as lost.
	Query string
	// Service is the Name of the service that writes the rows. It may be empty if there is only one.
	Service string
}

// Database is a value for servicetest.System.Database.
type Database struct {
	options Options
	config  *pgx.ConnConfig // of the test's own database

	// Real I/O runs on one goroutine outside any synctest bubble, where timeouts take real time.
	// The channels are not in a bubble either, so the virtual clock stops during each call.
	calls   chan func(context.Context) error
	results chan error

	// Only that goroutine uses these.
	admin        *pgx.Conn
	idleBackends map[string][]*backend // by their startup parameters
}

// operationTimeout limits each operation on the real server, in real time.
const operationTimeout = 25 * time.Second

// New creates an empty database that lasts until the test ends. It fails the test if that is not possible.
func New(t testing.TB, options Options) *Database {
	t.Helper()
	serverURL := options.ServerURL
	if serverURL == "" {
		serverURL = startServer(t)
	}
	config, err := pgx.ParseConfig(serverURL)
	if err != nil {
		t.Fatal("pgtest: ServerURL is not a valid PostgreSQL connection string") // err may quote the password
	}
	d := &Database{
		options: options, config: config.Copy(), idleBackends: map[string][]*backend{},
		calls: make(chan func(context.Context) error), results: make(chan error),
	}
	d.config.Database = "txnsim_" + strings.ToLower(rand.Text())
	if err := executeOnServer(config, "CREATE DATABASE "+d.config.Database+" TEMPLATE template0"); err != nil {
		t.Fatal("pgtest: cannot create a database:", err)
	}
	go d.serveCalls()
	t.Cleanup(func() {
		closeErr := d.runOutsideBubble(d.closeConnections)
		close(d.calls)
		dropErr := executeOnServer(config, "DROP DATABASE "+d.config.Database+" WITH (FORCE)")
		if err := errors.Join(closeErr, dropErr); err != nil {
			t.Errorf("pgtest: cannot drop the database %s: %v", d.config.Database, err)
		}
	})
	err = d.runOutsideBubble(func(ctx context.Context) (err error) {
		d.admin, err = pgx.ConnectConfig(ctx, d.config)
		if err != nil {
			return err
		}
		return d.resetSchema(ctx)
	})
	if err != nil {
		t.Fatal("pgtest:", err)
	}
	return d
}

func executeOnServer(config *pgx.ConnConfig, sql string) error {
	ctx, cancel := context.WithTimeout(context.Background(), operationTimeout)
	defer cancel()
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, sql)
	return err
}

func (d *Database) serveCalls() {
	for f := range d.calls {
		ctx, cancel := context.WithTimeout(context.Background(), operationTimeout)
		d.results <- f(ctx)
		cancel()
	}
}

// runOutsideBubble runs f on the goroutine that does real I/O, and waits for its result.
func (d *Database) runOutsideBubble(f func(context.Context) error) error {
	d.calls <- f
	return <-d.results
}

// Inspect calls f with a connection that bypasses the simulated network. Call it from System.Invariant
// to read the final state, or from System.SetUp to write the initial one. f must not use t.Fatal.
func (d *Database) Inspect(f func(ctx context.Context, conn *pgx.Conn) error) error {
	return d.runOutsideBubble(func(ctx context.Context) error { return f(ctx, d.admin) })
}

// dropSchemas drops every schema but the system's, and creates public again.
const dropSchemas = `DO $$ DECLARE name text; BEGIN
	FOR name IN SELECT nspname FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname <> 'information_schema' LOOP
		EXECUTE format('DROP SCHEMA %I CASCADE', name);
	END LOOP;
	CREATE SCHEMA public;
END $$`

// resetSchema is several times faster than a new database, and keeps the backends' caches.
func (d *Database) resetSchema(ctx context.Context) error {
	if _, err := d.admin.Exec(ctx, dropSchemas); err != nil {
		return fmt.Errorf("cannot empty the database: %w", err)
	}
	if _, err := d.admin.Exec(ctx, d.options.Schema); err != nil {
		return fmt.Errorf("cannot execute Schema: %w", err)
	}
	_, err := d.querySnapshot(ctx)
	return err
}

// snapshot has the results of the queries of Options.Effects and Options.Watches, in their order.
type snapshot struct {
	inputNumbers [][]int
	watchedRows  []rowValues
}

// querySnapshot executes all the queries in one round trip.
func (d *Database) querySnapshot(ctx context.Context) (result snapshot, err error) {
	var batch pgx.Batch
	for _, effects := range d.options.Effects {
		batch.Queue(effects.Query).Query(func(rows pgx.Rows) error {
			numbers, err := pgx.CollectRows(rows, pgx.RowTo[int])
			if err != nil {
				return fmt.Errorf("Effects.Query for table %q must return one integer column: %w", effects.Table, err)
			}
			result.inputNumbers = append(result.inputNumbers, numbers)
			return nil
		})
	}
	for _, watch := range d.options.Watches {
		batch.Queue(watch.Query).Query(func(rows pgx.Rows) error {
			values, err := collectRowValues(rows)
			if err != nil {
				return fmt.Errorf("Watch.Query for table %q: %w", watch.Table, err)
			}
			result.watchedRows = append(result.watchedRows, values)
			return nil
		})
	}
	if batch.Len() == 0 {
		return result, nil
	}
	if err := d.admin.SendBatch(ctx, &batch).Close(); err != nil {
		return snapshot{}, fmt.Errorf("a Query of Options.Effects or Options.Watches failed: %w", err)
	}
	return result, nil
}

func (d *Database) closeConnections(ctx context.Context) error {
	for _, backends := range d.idleBackends {
		for _, b := range backends {
			b.conn.Close()
		}
	}
	if d.admin == nil {
		return nil
	}
	return d.admin.Close(ctx)
}

// Attach implements servicetest.Database. Only servicetest calls it.
func (d *Database) Attach(s *realclient.Session) (realclient.Attachment, error) {
	for _, effects := range d.options.Effects {
		if err := s.AddTable(effects.Table, effects.Service); err != nil {
			return nil, err
		}
	}
	if err := d.runOutsideBubble(d.resetSchema); err != nil {
		return nil, err
	}
	return newNode(d, s), nil
}
