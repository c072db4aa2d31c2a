package ccd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/runtime/internal/mask"
)

// MaskKey reads the key of the masks from the environment. Generated code calls it for a table that needs it.
func MaskKey() *mask.Key { return mask.FromEnvironment() }

// CheckMaskKey fails if a table needs a key, and the environment had none that can be used.
func (p *Project) CheckMaskKey() error {
	for _, group := range p.Groups {
		for _, spec := range group.Jobs {
			if err := spec.checkMaskKey(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Spec) checkMaskKey() error {
	at := slices.IndexFunc(s.Tables, func(t *Table) bool { return t.Source.MaskKey != nil && !t.Source.MaskKey.IsUsable() })
	if at < 0 {
		return nil
	}
	fault := fmt.Sprintf("is shorter than %d characters", mask.Shortest)
	if s.Tables[at].Source.MaskKey.IsMissing() {
		fault = "is not set"
	}
	return &Problem{
		Class:  Schema,
		Table:  s.Tables[at].Name,
		What:   "it has a mask, and " + mask.Variable + " " + fault,
		Remedy: "Set it to the deployment's key. If there is none yet, make one with: openssl rand -hex 32",
	}
}

// keyMark parts a Mapping's Rules from the digest of the key that its rows are masked under.
const keyMark = "/"

// keyedRules is Rules and the key's digest, so that another key is another mapping.
func (t *Table) keyedRules() string {
	if key := t.Source.MaskKey; key != nil && key.IsUsable() {
		return t.Rules + keyMark + key.Digest()
	}
	return t.Rules
}

// HasOtherMaskKey reports whether the table's rows were written under another key than this program has.
func (p *TableProgress) HasOtherMaskKey(t *Table) bool {
	_, stored, _ := strings.Cut(p.Mapping.Rules, keyMark)
	_, ours, _ := strings.Cut(t.keyedRules(), keyMark)
	return stored != "" && ours != "" && stored != ours
}

// asSeenBy leaves the key out of stored rules for a command that runs without one, and so writes no row.
func asSeenBy(t *Table, stored string) string {
	if key := t.Source.MaskKey; key != nil && !key.IsUsable() {
		stored, _, _ = strings.Cut(stored, keyMark)
	}
	return stored
}
