package app_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/txnsim/txnsim/app"
	"github.com/txnsim/txnsim/checker"
)

// runProcess runs main as the only instance of the application "a".
func runProcess(t *testing.T, main func(*app.Process)) (measurements string, anomalies []checker.Anomaly) {
	t.Helper()
	result := runPipeline(t, func(d *app.Deployment) {
		d.Start("a", 1, func(p *app.Process) error {
			main(p)
			return nil
		})
	})
	return strings.ReplaceAll(formatMeasurements(result), "a-1 ", ""), result.Anomalies
}

func TestChannelCapacityLimitsSender(t *testing.T) {
	for capacity, expected := range []string{
		"sent 0 at 1s, sent 1 at 2s, sent 2 at 3s, received [0 1 2] at 4s",
		"sent 0 at 0s, sent 1 at 1s, sent 2 at 2s, received [0 1 2] at 4s",
	} {
		actual, anomalies := runProcess(t, func(p *app.Process) {
			channel, group := app.NewChannel[int](p, capacity), app.NewWaitGroup(p)
			var received []int
			group.Go(func() error {
				for {
					p.Sleep(second)
					value, ok := channel.Receive()
					if !ok {
						return nil
					}
					received = append(received, value)
				}
			})
			for value := range 3 {
				channel.Send(value)
				p.Measure(fmt.Sprint("sent ", value, " at ", p.Now()), 1)
			}
			channel.Close()
			group.Wait()
			p.Measure(fmt.Sprint("received ", received, " at ", p.Now()), 1)
		})
		if actual != expected || len(anomalies) > 0 {
			t.Errorf("capacity=%d: got %q and anomalies %v, expected %q", capacity, actual, anomalies, expected)
		}
	}
}

func TestReceiveWithinTimesOut(t *testing.T) {
	actual, _ := runProcess(t, func(p *app.Process) {
		_, ok := app.NewChannel[int](p, 0).ReceiveWithin(second / 2)
		p.Measure(fmt.Sprint(ok, " at ", p.Now()), 1)
	})
	if actual != "false at 500ms" {
		t.Errorf("got %q, expected false at 500ms", actual)
	}
}

func TestOnlyBlockedSenderIsPendingWork(t *testing.T) {
	for expected, block := range map[string]func(*app.Channel[int]){
		"":                          func(c *app.Channel[int]) { c.Receive() },
		"is still in SendToChannel": func(c *app.Channel[int]) { c.Send(1) },
		"the channel is closed": func(c *app.Channel[int]) {
			c.Close()
			c.Send(1)
		},
	} {
		_, anomalies := runProcess(t, func(p *app.Process) {
			group := app.NewWaitGroup(p)
			group.Go(func() error {
				block(app.NewChannel[int](p, 0))
				return nil
			})
			group.Wait()
		})
		if (len(anomalies) == 0) != (expected == "") || !strings.Contains(fmt.Sprint(anomalies), expected) {
			t.Errorf("anomalies = %v, expected %q", anomalies, expected)
		}
	}
}
