// Package deploy reads deploy.yaml and the files that it names: the settings,
// the sites and their lists, schedules, quiet hours and flows. It checks them
// against the generated project, and opens no database.
package deploy

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/configfile"
	"github.com/ccdgen/ccdgen/runtime/internal/hold"
)

const configVersion = 1

// DefaultSettle is verify_settle, unless that is set.
const DefaultSettle = 2 * time.Second

// Config is one reading of deploy.yaml. Nothing changes it after Load. For the tag reload, see ChangedForRestart.
type Config struct {
	Version int    `yaml:"version" reload:"applies"`
	Target  string `yaml:"target" reload:"restart"`
	// The files that these two name are read for each connection.
	TargetPasswordFile string    `yaml:"target_password_file" reload:"restart"`
	TargetTLS          TargetTLS `yaml:"target_tls" reload:"restart"`
	// TargetConnections is the most MySQL sessions of one process.
	TargetConnections int        `yaml:"target_connections" reload:"restart"`
	Entries           []Entry    `yaml:"sites" reload:"applies"`
	SiteLists         []siteList `yaml:"site_lists" reload:"applies"`
	// Subscriber is the name by which a site that serves several deployments knows this one.
	Subscriber string `yaml:"subscriber" reload:"applies"`
	Listen     string `yaml:"listen" reload:"restart"`

	Push     Push     `yaml:"push" reload:"keys"`
	Throttle Throttle `yaml:"throttle" reload:"applies"`

	Schedules         []Schedule    `yaml:"schedules" reload:"applies"`
	TimeZone          string        `yaml:"time_zone" reload:"applies"`
	QuietHours        string        `yaml:"quiet_hours" reload:"applies"`
	SourceConnections int           `yaml:"source_connections" reload:"applies"`
	HostConnections   int           `yaml:"host_connections" reload:"applies"`
	CatchUpRate       int           `yaml:"catch_up_rate" reload:"applies"`
	StallAfter        time.Duration `yaml:"stall_after" reload:"applies"`

	Interval        time.Duration `yaml:"interval" reload:"applies"`
	Timeout         time.Duration `yaml:"timeout" reload:"applies"`
	BatchRows       int           `yaml:"batch_rows" reload:"applies"`
	BatchBytes      int           `yaml:"batch_bytes" reload:"applies"`
	MaxSynchMinutes int           `yaml:"max_synch_minutes" reload:"applies"`
	ShopWait        time.Duration `yaml:"shop_wait" reload:"applies"`
	PairWait        time.Duration `yaml:"pair_wait" reload:"applies"`
	JournalInterval time.Duration `yaml:"journal_interval" reload:"applies"`
	DriftInterval   time.Duration `yaml:"drift_interval" reload:"applies"`

	OnBadRow            string        `yaml:"on_bad_row" reload:"applies"`
	OnClear             string        `yaml:"on_clear" reload:"applies"`
	MaxDeleteShare      float64       `yaml:"max_delete_share" reload:"applies"`
	ExpectChangesWithin time.Duration `yaml:"expect_changes_within" reload:"applies"`
	SharedSystemNames   bool          `yaml:"shared_system_names" reload:"applies"`
	StateDir            string        `yaml:"state_dir" reload:"restart"`

	VerifyEvery  time.Duration `yaml:"verify_every" reload:"applies"`
	VerifyRepair bool          `yaml:"verify_repair" reload:"applies"`
	VerifySettle time.Duration `yaml:"verify_settle" reload:"applies"`

	Flows []Flow `yaml:"flows" reload:"applies"`

	// Path is the file's own. Relative paths in it start at its folder.
	Path string `yaml:"-"`
	// Project is what the file was checked against.
	Project *ccd.Project `yaml:"-"`
	// Sites holds every entry, those of the lists too, once checked.
	Sites []*Site `yaml:"-"`

	warnings []Warning
	// lines gives the line of each key, such as "timeout", and each item of a list, such as "sites.0".
	lines map[string]int
	// zones holds the time zones that have been read, by name.
	zones map[string]*time.Location
}

// Warning is something in the files that is allowed, and may not be what was meant.
type Warning struct{ What, Remedy string }

// LogWarnings logs those of the reading.
func (c *Config) LogWarnings(log *slog.Logger) {
	for _, w := range c.warnings {
		log.Warn(w.What, "remedy", w.Remedy)
	}
}

// Entry is a site as deploy.yaml or a site list spells it.
type Entry struct {
	ID     string `yaml:"id"`
	Group  string `yaml:"group"`
	Source string `yaml:"source"`
	// Database is where the tables of a site that sends files or requests can be read.
	Database     string `yaml:"database"`
	PasswordFile string `yaml:"password_file"`
	// Libraries gives the site's name for each library of ccdgen.yaml that has another there.
	Libraries           map[string]string `yaml:"libraries"`
	ExpectChangesWithin time.Duration     `yaml:"expect_changes_within"`
	// Host names the machine for host_connections.
	Host       string `yaml:"host"`
	TimeZone   string `yaml:"time_zone"`
	QuietHours string `yaml:"quiet_hours"`

	// At is the file and line that the site comes from.
	At string `yaml:"-"`
}

func defaultConfig() Config {
	policy := ccd.DefaultPolicy()
	return Config{
		Version:           configVersion,
		Push:              defaultPush,
		Throttle:          defaultThrottle,
		TargetConnections: 32,
		Subscriber:        "ccdgen",
		Interval:          5 * time.Second,
		Timeout:           time.Minute,
		BatchRows:         policy.Limit.Rows,
		BatchBytes:        policy.Bytes,
		ShopWait:          policy.ShopWait,
		PairWait:          policy.Limit.PairWait,
		JournalInterval:   time.Second,
		DriftInterval:     policy.InspectEvery,
		VerifySettle:      DefaultSettle,
		OnBadRow:          "pause",
		OnClear:           "apply",
		MaxDeleteShare:    0.5,
		StateDir:          cmp.Or(os.Getenv("STATE_DIRECTORY"), ".ccdgen-state"), // systemd sets the variable
	}
}

var (
	decoderLine = regexp.MustCompile(`(?m)^ *line (\d+): `)
	plainName   = regexp.MustCompile(`^[\w-]{1,32}$`)
	// The decoder quotes the start of a value that it cannot read, which may be a password.
	wrongType = regexp.MustCompile("cannot unmarshal !!\\w+ (?:`.*` )?into (\\S+)")
)

// IsPlainName reports whether a text can name a subscriber, a flow or an export.
func IsPlainName(name string) bool { return plainName.MatchString(name) }

// Load reads deploy.yaml and its site lists, and checks them against the project.
// Every error is Invalid.
func Load(path string, project *ccd.Project) (*Config, error) {
	root, err := configfile.ReadYAML(path)
	if _, unread := errors.AsType[*os.PathError](err); unread {
		err = fmt.Errorf("%w; name the deployment's file with --deploy", err)
	}
	if err != nil {
		return nil, Invalidf("%w", err)
	}
	c := defaultConfig()
	c.Path = path
	c.Project = project
	c.lines = map[string]int{}
	c.zones = map[string]*time.Location{}
	if root != nil {
		if err := c.decode(root); err != nil {
			return nil, err
		}
	}
	c.OnBadRow = strings.ToLower(c.OnBadRow)
	c.OnClear = strings.ToLower(c.OnClear)
	if err := Faults(append(c.faults(), c.gatherSites()...)); err != nil {
		return nil, err
	}
	if err := Faults(append(c.parseSchedules(), c.checkSites()...)); err != nil {
		return nil, err
	}
	c.StallAfter = cmp.Or(c.StallAfter, c.Timeout+time.Minute)
	return &c, nil
}

func (c *Config) decode(root *yaml.Node) error {
	if err := c.measure(root, 0, new(int)); err != nil {
		return err
	}
	faults := c.checkKeys(root, reflect.TypeFor[Config](), "")
	err := root.Decode(c)
	if c.Version > configVersion {
		return Invalidf("%s has version %d, and this program reads up to %d", c.Path, c.Version, configVersion)
	}
	if err != nil {
		faults = append(faults, c.explain(err))
	}
	return Faults(faults)
}

// Policy gives the settings by which a job runs.
func (c *Config) Policy() ccd.Policy {
	return ccd.Policy{
		ShopWait:      c.ShopWait,
		Limit:         ccd.Limit{Rows: c.BatchRows, Span: time.Duration(c.MaxSynchMinutes) * time.Minute, PairWait: c.PairWait},
		Bytes:         c.BatchBytes,
		RejectBadRows: c.OnBadRow == "reject",
		PruneTimeout:  c.Timeout,
		InspectEvery:  c.DriftInterval,
	}
}

// ReadText reads a file that deploy.yaml names, less the byte-order mark that an editor may have added.
func (c *Config) ReadText(path string) (string, error) {
	text, err := configfile.ReadUpTo(c.Resolve(path), maxFileBytes)
	return strings.TrimPrefix(string(text), "\uFEFF"), err
}

// explain puts the decoder's error about a value in the user's terms.
func (c *Config) explain(err error) string {
	if many, ok := errors.AsType[*yaml.TypeError](err); ok {
		err = &yaml.TypeError{Errors: many.Errors[:min(len(many.Errors), maxFaults)]}
	}
	text := strings.TrimPrefix(strings.TrimPrefix(err.Error(), "yaml: "), "unmarshal errors:\n")
	if !decoderLine.MatchString(text) {
		text = c.Path + ": " + text
	}
	text = decoderLine.ReplaceAllString(text, strings.ReplaceAll(c.Path, "$", "$$")+":$1: ")
	return wrongType.ReplaceAllStringFunc(text, func(match string) string {
		switch wrongType.FindStringSubmatch(match)[1] {
		case "time.Duration":
			return "expected a duration with its unit, such as 30s or 5m"
		case "int":
			return "expected a whole number, without separators, such as 20000"
		case "float64":
			return "expected a number, such as 0.5"
		case "bool":
			return "expected true or false"
		case "string":
			return "expected text; put it in quotes"
		}
		return "expected a list, or keys with values"
	})
}

// At gives the file, and the line of a key that it has.
func (c *Config) At(key string) string {
	if line := c.lines[key]; line > 0 {
		return fmt.Sprintf("%s:%d", c.Path, line)
	}
	return c.Path
}

func (c *Config) faults() (faults []string) {
	need := func(ok bool, key, fault string) {
		if !ok {
			faults = append(faults, c.At(key)+": "+key+" "+fault)
		}
	}
	const positive, notNegative = "must be above zero", "cannot be negative"
	need(c.Target != "", "target", "is missing; give MySQL's DSN")
	need(len(c.Entries)+len(c.SiteLists) > 0, "sites", "is missing; list at least one")
	need(c.TargetConnections >= 2, "target_connections", "must be at least 2")
	need(c.SourceConnections == 0 || c.SourceConnections >= 2, "source_connections", "must be at least 2, or 0 for no cap")
	need(c.HostConnections >= 0, "host_connections", notNegative)
	need(c.CatchUpRate >= 0, "catch_up_rate", notNegative)
	need(IsPlainName(c.Subscriber), "subscriber", "must be 1 to 32 letters, digits, _ or -")
	need(c.Interval >= time.Millisecond, "interval", "must be at least 1ms")
	need(c.Timeout > 0, "timeout", positive)
	need(c.DriftInterval > 0, "drift_interval", positive)
	need(c.StallAfter >= 0, "stall_after", notNegative)
	need(c.VerifyEvery >= 0, "verify_every", notNegative)
	need(c.VerifySettle >= 0, "verify_settle", notNegative)
	need(c.BatchRows > 0 && c.BatchRows <= 1_000_000, "batch_rows", "must be from 1 to 1000000")
	need(c.BatchBytes > 0, "batch_bytes", positive)
	need(c.MaxSynchMinutes >= 0, "max_synch_minutes", notNegative)
	need(c.ShopWait >= hold.DefaultLimit, "shop_wait", "must be 1.5s or more")
	need(c.PairWait >= 0, "pair_wait", notNegative)
	need(c.JournalInterval >= 0, "journal_interval", notNegative)
	need(c.ExpectChangesWithin >= 0, "expect_changes_within", notNegative)
	need(c.OnBadRow == "pause" || c.OnBadRow == "reject", "on_bad_row", "must be pause or reject")
	need(c.OnClear == "apply" || c.OnClear == "hold", "on_clear", "must be apply or hold")
	need(c.MaxDeleteShare >= 0 && c.MaxDeleteShare <= 1, "max_delete_share", "must be from 0 to 1")
	need(ValidListen(c.Listen), "listen", ListenRule)
	c.Push.check(need)
	c.Throttle.check(need)
	_, err := loadZone(c.TimeZone)
	need(err == nil, "time_zone", zoneRule)
	_, err = parseQuiet(c.QuietHours)
	need(err == nil, "quiet_hours", quietRule)
	return faults
}

// Resolve gives a path of the file as a path from the working directory.
func (c *Config) Resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(c.Path), path)
}
