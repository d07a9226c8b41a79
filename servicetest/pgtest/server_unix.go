//go:build unix

package pgtest

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// superviseServer is a shell script that runs the server "$@" until its standard input closes, and then
// removes the directory "$0". The pipe closes on any exit of the test process, so neither is leaked.
const superviseServer = `"$@" >"$0/log" 2>&1 & read -r _; kill -QUIT $!; wait; rm -rf "$0"`

// startServer starts a temporary server on a socket in a private directory, and returns its URL.
func startServer(t testing.TB) string {
	t.Helper()
	binDirectory, err := findBinDirectory()
	if err != nil {
		t.Fatal("pgtest:", err)
	}
	directory, attributes, err := createServerDirectory()
	if err != nil {
		t.Fatal("pgtest:", err)
	}
	t.Cleanup(func() { os.RemoveAll(directory) })
	newCommand := func(name string, arguments ...string) *exec.Cmd {
		command := exec.Command(name, arguments...)
		command.Dir, command.SysProcAttr, command.Env = directory, attributes, []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C"}
		return command
	}
	dataDirectory := filepath.Join(directory, "data")
	output, err := newCommand(filepath.Join(binDirectory, "initdb"), "-D", dataDirectory, "-U", "txnsim", "-A", "trust", "-E", "UTF8", "--no-sync").CombinedOutput()
	if err != nil {
		t.Fatalf("pgtest: initdb failed: %v\n%s", err, output)
	}

	// The simulated crash keeps every commit, so durability would only cost time.
	server := newCommand("/bin/sh", "-c", superviseServer, directory, filepath.Join(binDirectory, "postgres"), "-D", dataDirectory, "-k", directory,
		"-c", "listen_addresses=", "-c", "fsync=off", "-c", "full_page_writes=off", "-c", "synchronous_commit=off",
		"-c", "jit=off", "-c", "deadlock_timeout=10ms", "-c", "max_connections=200")
	stdin, err := server.StdinPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		t.Fatal("pgtest: cannot start postgres:", err)
	}
	t.Cleanup(func() {
		stdin.Close()
		if err := server.Wait(); err != nil {
			t.Error("pgtest: cannot stop postgres:", err)
		}
	})
	serverURL := "postgres://txnsim@/postgres?sslmode=disable&port=5432&host=" + url.QueryEscape(directory)
	if err := waitForServer(serverURL); err != nil {
		log, _ := os.ReadFile(filepath.Join(directory, "log"))
		t.Fatalf("pgtest: postgres accepted no connection within %v: %v\n%s", operationTimeout, err, log)
	}
	return serverURL
}

// findBinDirectory returns the directory of initdb: on the PATH, or else where Debian installs it.
func findBinDirectory() (string, error) {
	path, err := exec.LookPath("initdb")
	if err != nil {
		installed, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
		if len(installed) == 0 {
			return "", errors.New("initdb is not on the PATH: install PostgreSQL, or set Options.ServerURL")
		}
		path = installed[len(installed)-1]
	}
	path, err = filepath.EvalSymlinks(path)
	return filepath.Dir(path), err
}

// createServerDirectory returns a directory that only the server's user can enter, and the attributes
// of that user's processes. PostgreSQL cannot run as root, so root uses the user nobody.
func createServerDirectory() (directory string, attributes *syscall.SysProcAttr, err error) {
	attributes = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C must not end the script before it has cleaned up
	if os.Geteuid() == 0 {
		nobody, err := user.Lookup("nobody")
		if err != nil {
			return "", nil, fmt.Errorf("postgres cannot run as root: %w", err)
		}
		uid, uidErr := strconv.Atoi(nobody.Uid)
		gid, gidErr := strconv.Atoi(nobody.Gid)
		if err := errors.Join(uidErr, gidErr); err != nil {
			return "", nil, err
		}
		attributes.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	directory, err = os.MkdirTemp("", "pgtest")
	if err != nil || attributes.Credential == nil {
		return directory, attributes, err
	}
	if err := os.Chown(directory, int(attributes.Credential.Uid), int(attributes.Credential.Gid)); err != nil {
		return "", nil, errors.Join(err, os.Remove(directory))
	}
	return directory, attributes, nil
}

func waitForServer(serverURL string) error {
	ctx, cancel := context.WithTimeout(context.Background(), operationTimeout)
	defer cancel()
	for {
		conn, err := pgconn.Connect(ctx, serverURL)
		if err == nil {
			return conn.Close(ctx)
		}
		if ctx.Err() != nil {
			return err
		}
		time.Sleep(10 * time.Millisecond)
	}
}
