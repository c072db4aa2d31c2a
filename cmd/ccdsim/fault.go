package main

import (
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
)

func faultCommand() *cli.Command {
	return &cli.Command{
		Name:      "fault",
		Usage:     "take a site down, hang it or slow it, until --clear",
		UsageText: "ccdsim fault SITE.db... --down | --hang | --slow TIME | --clear",
		Description: `Example:
   ccdsim fault sites/s001.db --hang
   ccdsim fault sites/s001.db --clear`,
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "down", Usage: "refuse sign-ons, and break the open sessions"},
			&cli.BoolFlag{Name: "hang", Usage: "answer nothing"},
			&cli.DurationFlag{Name: "slow", Usage: "add `TIME` to each round trip", DefaultText: "none"},
			&cli.BoolFlag{Name: "clear", Usage: "end the fault"},
		},
		Action: setFault,
	}
}

// fault is one of the command's flags. It takes the place of the site's last.
type fault struct {
	site.Faults
	words string
}

func faultOf(c *cli.Context) (fault, error) {
	var chosen []fault
	if c.Bool("down") {
		chosen = append(chosen, fault{site.Faults{Down: true}, "is down"})
	}
	if c.Bool("hang") {
		chosen = append(chosen, fault{site.Faults{Hung: true}, "hangs"})
	}
	if slow := c.Duration("slow"); slow > 0 {
		chosen = append(chosen, fault{site.Faults{Latency: slow}, "takes " + slow.String() + " more for each round trip"})
	}
	if c.Bool("clear") {
		chosen = append(chosen, fault{words: "has no fault"})
	}
	if len(chosen) != 1 || c.NArg() == 0 || c.Duration("slow") < 0 {
		return fault{}, usagef("fault needs a SITE.db, and one of --down, --hang, --slow 2s and --clear")
	}
	return chosen[0], nil
}

func setFault(c *cli.Context) (err error) {
	chosen, err := faultOf(c)
	if err != nil {
		return err
	}
	// A mistyped name changes none of them.
	var sites []*site.Site
	defer func() {
		for _, s := range sites {
			err = errors.Join(err, s.Close())
		}
	}()
	for _, path := range c.Args().Slice() {
		s, err := site.Open(path)
		if err != nil {
			return usageError{err}
		}
		sites = append(sites, s)
	}
	for i, s := range sites {
		if err := s.SetFaults(c.Context, chosen.Faults); err != nil {
			return err
		}
		_, _ = fmt.Fprintln(c.App.Writer, c.Args().Get(i), chosen.words)
	}
	return nil
}
