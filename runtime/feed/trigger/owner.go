package trigger

import (
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// subscription is a row of CDC_SUBSCRIBERS. Its token changes with the
// triggers, and its start time never.
type subscription struct{ token, started string }

// owner is the part of a receipt that says which subscription is this MySQL's.
// Two databases that pruned under one would each miss what the other took.
type owner struct {
	Started string `json:"started,omitempty"`
	// Claim is how the tokens of a capture start begin. It is stored before the
	// subscription is made, so that a start that was cut short knows its own.
	Claim string `json:"claim,omitempty"`
}

func (o owner) owns(s subscription) bool {
	return o.Started == s.started || o.Claim != "" && strings.HasPrefix(s.token, o.Claim)
}

func notOwned(src ccd.Source) *ccd.Problem {
	return &ccd.Problem{
		Class: ccd.Schema,
		What:  "the subscription of " + src.Subscriber() + " was not started from this MySQL database, so its changes may be another deployment's",
		Remedy: "Give this deployment a subscriber of its own in deploy.yaml, and run capture start. " +
			"If no other deployment uses the name, as after an administrator's script or the loss of MySQL, run: capture start --force",
	}
}

// ownReceipt reads a job's receipt. Another feed's, or a damaged one, owns
// nothing. One of a newer format is refused, so that nothing overwrites it.
func ownReceipt(p *ccd.Progress) (receipt, error) {
	r, err := readReceipt(p.Receipt)
	switch {
	case err == nil:
		return r, nil
	case p.Receipt[0] > receiptFormat && p.Receipt[0] <= lastFormat:
		return receipt{}, err
	}
	return receipt{}, nil
}

// CheckOwner fails if the site has a subscription of this deployment's name that
// the job did not make. If forced, it reports that instead. No force passes a newer receipt.
func (in *Installation) CheckOwner(p *ccd.Progress, force bool) (foreign bool, err error) {
	r, err := ownReceipt(p)
	if err != nil {
		return false, err
	}
	if foreign = in.Subscribed() && !r.owns(in.subscription); foreign && !force {
		return false, notOwned(in.src)
	}
	return foreign, nil
}

// Own makes the subscription the job's: the one that the site has, or else the
// one that Start's steps will make. It must be stored before they run.
// It leaves alone a newer receipt that has come since CheckOwner.
func (in *Installation) Own(p *ccd.Progress) {
	r, err := ownReceipt(p)
	if err != nil {
		return
	}
	if r.owner = (owner{Started: in.subscription.started}); !in.Subscribed() {
		r.Claim = in.claim
	}
	p.Receipt = r.encode()
}
