package search

import (
	"time"

	"github.com/txnsim/txnsim/internal/engine"
)

// holdStage is the state of a held request at its sender.
type holdStage uint8

const (
	requestPending    holdStage = iota
	requestTimedOut             // the sender no longer waits for the reply
	requestSuperseded           // the sender has then received a reply to another request of the same type
	holdStageCount
)

// findHoldStage returns the stage of the held request at a step.
func (f *policyFault) findHoldStage(stepIndex int) holdStage {
	stage := requestSuperseded
	for stage > requestPending && (f.stageStepIndexes[stage] == 0 || f.stageStepIndexes[stage] > stepIndex) {
		stage--
	}
	return stage
}

// trackHeldRequests advances the stage of each held request at a timeout or a reply.
func (p *policy) trackHeldRequests(step *engine.Step) {
	stepIndex := len(p.log.Steps) - 1
	for i := range p.faults {
		f := &p.faults[i]
		if !f.heldRequest.IsMutation {
			continue
		}
		stage := f.findHoldStage(stepIndex)
		isTimeout := stage == requestPending && !step.IsReply && step.From == f.nodeIndex
		isLaterReply := stage == requestTimedOut && step.IsReply && step.To == f.nodeIndex && step.Event == f.heldRequest.Event
		if !isTimeout && !isLaterReply {
			continue
		}
		f.stageStepIndexes[stage+1] = stepIndex
		if f.releaseStage == stage+1 {
			f.earliestEnd = step.At
			clear(p.classCounts[:])
		}
	}
}

// scaleWeightForEnd increases weight for the steps of a held request's receiver, whose state determines the effect of the request.
func (f *policyFault) scaleWeightForEnd(weight int, step *engine.Step) int {
	switch {
	case !f.heldRequest.IsMutation:
		return weight
	case step.From == f.heldRequest.To:
		return 2 * weight
	default:
		return weight / 3
	}
}

// drawHold usually delays a request until its sender has timed out, and then until some later step.
func (p *policy) drawHold(f *policyFault, step *engine.Step) {
	sender := p.log.World().Nodes()[step.From]
	p.focus.nodeIndexes = append(p.focus.nodeIndexes, sender.Index())
	f.nodeIndex = step.From
	f.heldRequest = *step
	if !step.IsMutation || p.rand.OneIn(3) {
		p.setDuration(f, step.At, p.chooseDuration(sender.Role))
		return
	}
	requestTimeout := max(p.config.Producer.RequestTimeout, p.config.Consumer.RequestTimeout, p.config.Broker.RequestTimeout)
	f.For = min(requestTimeout, maxTimeout) + maxEndWait
	f.releaseStage = chooseOne(&p.rand, []holdStage{requestTimedOut, requestSuperseded, requestSuperseded})
	f.endDistance = p.rand.Below(recoveryDistance)
}

// releaseTimedOutRequests ends, at the last step of the prefix, every Hold whose sender has timed out.
func (p *policy) releaseTimedOutRequests(now time.Duration) {
	for i := range p.faults {
		if f := &p.faults[i]; f.stageStepIndexes[requestTimedOut] != 0 && f.EndOn == nil {
			f.earliestEnd = now
			f.endDistance = -1
		}
	}
}
