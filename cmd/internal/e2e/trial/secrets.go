package main

import (
	"cmp"
	"os"
	"os/user"
	"regexp"
	"slices"
	"strings"
)

// secrets are the words that the report must not show.
type secrets []secret

type secret struct{ text, label string }

func (s *secrets) add(text, label string) {
	text = strings.TrimSpace(text)
	if text == "" {
		return
	}
	*s = append(*s, secret{text, "<" + label + ">"})
	if machine, _, isDotted := strings.Cut(text, "."); isDotted && label == "HOST" && !ipAddress.MatchString(text) {
		s.add(machine, label)
	}
}

var (
	// setting is one of a connection string, or an option of the simulator's address.
	setting = regexp.MustCompile(`(\w+)\s*=\s*(?:\{((?:[^}]|\}\})*)\}|([^;]*))`)
	// plainSetting is the value of one that tells nothing, such as 1208 or true.
	plainSetting = regexp.MustCompile(`(?i)^(\d{1,5}|true|false|yes|no|tcpip|ssl|disable)$`)

	// shortWord is one that other words hold by chance.
	shortWord = regexp.MustCompile(`^\w{1,2}$`)

	ipAddress = regexp.MustCompile(`(?i)\b(\d{1,3}\.){3}\d{1,3}\b|\b([0-9a-f]{1,4}:){1,7}(:|[0-9a-f]{1,4}:){1,6}[0-9a-f]{1,4}:[0-9a-f]{1,4}\b|\b[0-9a-f:]*::[0-9a-f:]+\b`)
	// linkMessage is a line about a link or a sign-on, which may name a host that only odbc.ini knows, or a password's length.
	linkMessage = regexp.MustCompile(`(?im)^.*(CWB[A-Z]{2}\d{4}|SQL3008\dN?|SQLSTATE\W*(08|28)\w{3}).*$`)
	messageCode = regexp.MustCompile(`\b(CWB[A-Z]{2}\d{4}|SQL\d{4,5}N?|CP[ADF][0-9A-F]{4}|SQLSTATE\W*\w{5}|SQLCODE[ =]*-?\d+)\b`)
)

// addAddress takes every value of an address, since each client library has its own keywords.
func (s *secrets) addAddress(dsn string) {
	path, _, _ := strings.Cut(dsn, "?")
	if !strings.Contains(path, "=") {
		s.add(path, "FILE")
	}
	for _, found := range setting.FindAllStringSubmatch(dsn, -1) {
		value := strings.TrimSpace(strings.ReplaceAll(found[2], "}}", "}") + found[3])
		switch keyword := strings.ToUpper(found[1]); {
		case keyword == "PWD" || keyword == "PASSWORD":
			s.add(value, "PASSWORD")
		case keyword == "UID" || keyword == "USERID":
			s.add(value, "USER")
		case keyword == "SYSTEM" || keyword == "HOSTNAME" || keyword == "SERVER":
			s.add(value, "HOST")
		case keyword != "DRIVER" && !plainSetting.MatchString(value):
			s.add(value, keyword)
		}
	}
}

// addThisComputer leaves out what it cannot find, which no message can then hold either.
func (s *secrets) addThisComputer() {
	if host, err := os.Hostname(); err == nil {
		s.add(host, "HOST")
	}
	if account, err := user.Current(); err == nil {
		s.add(account.HomeDir, "FOLDER")
		s.add(account.Username, "USER")
	}
}

// hide takes the secrets out of text that a machine, a driver or a deployment has written.
func (s secrets) hide(text string) string {
	text = linkMessage.ReplaceAllStringFunc(text, codesOf)
	longestFirst := slices.Clone(s)
	slices.SortStableFunc(longestFirst, func(a, b secret) int { return cmp.Compare(len(b.text), len(a.text)) })
	patterns := make([]string, len(longestFirst))
	for i, secret := range longestFirst {
		patterns[i] = regexp.QuoteMeta(secret.text)
		if shortWord.MatchString(secret.text) {
			patterns[i] = `\b` + patterns[i] + `\b`
		}
	}
	// One pass, so that no secret is looked for in another's label.
	text = regexp.MustCompile("(?i)"+strings.Join(patterns, "|")).ReplaceAllStringFunc(text, func(found string) string {
		return longestFirst[slices.IndexFunc(longestFirst, func(c secret) bool { return strings.EqualFold(c.text, found) })].label
	})
	return ipAddress.ReplaceAllString(text, "<ADDRESS>")
}

// codesOf keeps only a message's ids.
func codesOf(message string) string {
	codes := slices.Compact(messageCode.FindAllString(message, -1))
	if len(codes) == 0 {
		return "an error without a code"
	}
	return strings.Join(codes, " ")
}
