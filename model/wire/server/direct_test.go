package server

import (
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/txnsim/txnsim/sim"
)

func dialDirect(t *testing.T, s *Server) rawConn {
	conn, err := s.DialDirect("a", "broker-1:9092")
	requireNoError(t, err)
	t.Cleanup(func() { conn.Close() })
	return rawConn{conn, t}
}

func TestDirectConnReassemblesAndValidatesFrames(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := startServer(t, NewPipes(3).Listeners(), nil)
		conn, frame := dialDirect(t, f.Server), encodeFrame(&kmsg.ApiVersionsRequest{}, "")
		for _, part := range [][]byte{frame[:2], frame[2:6]} {
			_, err := conn.Write(part)
			requireNoError(t, err)
		}
		if conn.exchangeFrame(frame[6:]) == nil {
			t.Error("a frame in three writes got no response")
		}
		for reason, frame := range map[string][]byte{
			"frame size 0 is":     {0, 0, 0, 0},
			"unknown API key 999": {0, 0, 0, 10, 3, 231, 0, 0, 0, 0, 0, 0, 0, 0},
		} {
			if dialDirect(t, f.Server).exchangeFrame(frame) != nil || !strings.Contains(f.readLog(), reason) {
				t.Errorf("expected the connection dropped with %q", reason)
			}
		}
	})
}

func TestDirectConnReadEndsAtDeadlineCloseOrCrash(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := startServer(t, NewPipes(3).Listeners(), nil, sim.Fault{Kind: sim.Crash, Target: "broker-1", At: time.Minute, For: time.Hour})
		requireReadError := func(conn rawConn, expected error) {
			if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, expected) {
				t.Errorf("Read error = %v, expected %v", err, expected)
			}
		}
		conn := dialDirect(t, f.Server)
		requireNoError(t, conn.SetDeadline(time.Now().Add(time.Second)))
		requireReadError(conn, os.ErrDeadlineExceeded)
		requireNoError(t, conn.SetDeadline(time.Time{}))
		time.AfterFunc(time.Second, func() { conn.Close() })
		requireReadError(conn, io.ErrClosedPipe)

		open := dialDirect(t, f.Server)
		open.measureRoundTrip("")
		requireReadError(open, io.EOF)
		if _, err := f.DialDirect("a", "broker-1:9092"); !errors.Is(err, syscall.ECONNREFUSED) {
			t.Errorf("DialDirect of a crashed broker: error = %v, expected ECONNREFUSED", err)
		}
	})
}

func TestLookaheadAddsNoLatencyAfterResponse(t *testing.T) {
	listSendTimes := func(waitForClients func()) (times []time.Duration) {
		synctest.Test(t, func(t *testing.T) {
			c := newCluster(t, nil)
			tap := func(*sim.Node, sim.Message) func() {
				times = append(times, c.World.Now())
				return nil
			}
			s, err := New(c, Options{Listeners: NewPipes(3).Listeners(), Tap: tap, WaitForClients: waitForClients})
			requireNoError(t, err)
			go func() { _ = s.Run(t.Context()) }()
			conn := dialDirect(t, s)
			for range 50 {
				conn.measureRoundTrip("")
			}
		})
		return times
	}
	exact, ahead := listSendTimes(nil), listSendTimes(synctest.Wait)
	if len(exact) != 50 || !slices.Equal(exact, ahead) {
		t.Errorf("send times with WaitForClients = %v, expected the 50 without it: %v", ahead, exact)
	}
}
