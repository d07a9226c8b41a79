//go:build exercise

package exercises

import (
	"testing"

	"github.com/txnsim/txnsim"
	"github.com/txnsim/txnsim/exercises/internal/grade"
)

func TestPublish(t *testing.T) { txnsim.Check(t, grade.Publish(Publish)) }

func TestMail(t *testing.T) { txnsim.Check(t, grade.Mail(Mail)) }

func TestBill(t *testing.T) { txnsim.Check(t, grade.Bill(Bill)) }

func TestTransform(t *testing.T) { txnsim.Check(t, grade.Transform(Transform)) }

func TestPost(t *testing.T) { txnsim.Check(t, grade.Post(Post)) }

func TestRelay(t *testing.T) { txnsim.Check(t, grade.Relay(Relay)) }

func TestResolve(t *testing.T) { txnsim.Check(t, grade.Resolve(Resolve)) }

func TestFence(t *testing.T) { txnsim.Check(t, grade.Fence(Fence)) }

func TestRecover(t *testing.T) { txnsim.Check(t, grade.Recover(Recover)) }
