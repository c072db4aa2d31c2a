package fleet

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
)

// browser is one tab of Chromium, driven by real clicks and keys over its DevTools pipe.
type browser struct {
	t       *testing.T
	in      *bufio.Reader
	out     *os.File
	session string
	sent    int
}

// params are those of one DevTools command.
type params = map[string]any

func openBrowser(t *testing.T, address string) *browser {
	t.Helper()
	chromium := tool(t, "chromium")
	profile, err := os.MkdirTemp("", "chromium")
	rig.Must(t, err)
	itsIn, out, err := os.Pipe()
	rig.Must(t, err)
	in, itsOut, err := os.Pipe()
	rig.Must(t, err)
	// CI runs as root, where Chromium has no sandbox. It can reach nothing but loopback.
	cmd := exec.Command(chromium, "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--no-proxy-server",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--user-data-dir="+profile, "--remote-debugging-pipe", "about:blank")
	cmd.ExtraFiles = []*os.File{itsIn, itsOut}
	child, err := server.Spawn(cmd)
	rig.Must(t, errors.Join(err, itsIn.Close(), itsOut.Close()))
	t.Cleanup(func() {
		// It ends with its pipe. Its helpers outlive it for a moment, and write to the profile meanwhile.
		_ = errors.Join(out.Close(), in.Close(), child.Wait())
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		_ = rig.Poll(ctx, func() error { return os.RemoveAll(profile) })
	})

	b := &browser{t: t, in: bufio.NewReader(in), out: out}
	var made struct{ TargetID, SessionID string }
	b.call("Target.createTarget", params{"url": "about:blank"}, &made)
	b.call("Target.attachToTarget", params{"targetId": made.TargetID, "flatten": true}, &made)
	b.session = made.SessionID
	b.call("Emulation.setFocusEmulationEnabled", params{"enabled": true}, nil)
	b.resize(1280, 800)
	b.call("Page.navigate", params{"url": address}, nil)
	b.await("document.querySelector('.tile')")
	return b
}

// step runs a subtest in the same tab.
func (b *browser) step(name string, test func()) {
	parent := b.t
	parent.Run(name, func(sub *testing.T) {
		b.t = sub
		defer func() { b.t = parent }()
		test()
	})
}

// call sends a command, and reads its result into answer unless that is nil.
func (b *browser) call(method string, p params, answer any) {
	b.t.Helper()
	b.sent++
	request := params{"id": b.sent, "method": method, "params": p}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	text, err := json.Marshal(request)
	rig.Must(b.t, err)
	_, err = b.out.Write(append(text, 0))
	rig.Must(b.t, err)
	for {
		text, err := b.in.ReadBytes(0)
		rig.Must(b.t, err)
		var reply struct {
			ID            int
			Result, Error json.RawMessage
		}
		rig.Must(b.t, json.Unmarshal(text[:len(text)-1], &reply))
		switch {
		case reply.ID != b.sent:
			continue
		case reply.Error != nil:
			b.t.Fatalf("%s: %s", method, reply.Error)
		case answer != nil:
			rig.Must(b.t, json.Unmarshal(reply.Result, answer))
		}
		return
	}
}

// value gives an expression of the page as text, or the error that it throws. In it, one and all select elements.
func (b *browser) value(expression string) string {
	b.t.Helper()
	const helpers = "const one = (s) => document.querySelector(s), all = (s) => [...document.querySelectorAll(s)];"
	var answer struct {
		Result struct{ Value, Description string }
	}
	b.call("Runtime.evaluate", params{"expression": "{" + helpers + "String(" + expression + ")}"}, &answer)
	return answer.Result.Value + answer.Result.Description
}

func (b *browser) await(condition string) {
	b.t.Helper()
	b.becomes("Boolean("+condition+")", "true")
}

// becomes waits for a value, and shows the page if it never comes.
func (b *browser) becomes(expression, want string) {
	b.t.Helper()
	got := ""
	defer func() {
		if got != want {
			b.t.Logf("%s is %q on this page:\n%.3000s", expression, got, b.value("document.body.innerText"))
		}
	}()
	rig.Await(b.t, expression+" is "+want, func() bool {
		got = b.value(expression)
		return got == want
	})
}

func (b *browser) want(expression, want string) {
	b.t.Helper()
	if got := b.value(expression); got != want {
		b.t.Errorf("%s is %q, want %q", expression, got, want)
	}
}

// text gives what a reader sees of the elements.
func (b *browser) text(selector string) string {
	b.t.Helper()
	return b.value(fmt.Sprintf("all(%q).map((node) => node.innerText).join('\\n')", selector))
}

// shows waits until one of the elements shows the text.
func (b *browser) shows(selector, text string) {
	b.t.Helper()
	b.await(fmt.Sprintf("all(%q).some((node) => node.innerText.includes(%q))", selector, text))
}

// isInView is an expression: the element's top left corner is on the screen, and nothing covers it.
func isInView(selector string) string {
	return fmt.Sprintf("((node, box = node.getBoundingClientRect()) => node.contains(document.elementFromPoint(box.x + 3, box.y + 3)))(one(%q))", selector)
}

// scrollTo brings an element into view, and gives a point at its start.
func (b *browser) scrollTo(selector string) (x, y float64) {
	b.t.Helper()
	place := b.value(fmt.Sprintf("(one(%[1]q).scrollIntoView({block: 'nearest'}), ((box) => `${box.x + 5} ${box.y + 7}`)(one(%[1]q).getBoundingClientRect()))", selector))
	if _, err := fmt.Sscan(place, &x, &y); err != nil {
		b.t.Fatalf("%s: %s", selector, place)
	}
	return x, y
}

// tap scrolls to an element, and touches its start with a finger.
func (b *browser) tap(selector string) {
	b.t.Helper()
	x, y := b.scrollTo(selector)
	b.call("Input.dispatchTouchEvent", params{"type": "touchStart", "touchPoints": []params{{"x": x, "y": y}}}, nil)
	b.call("Input.dispatchTouchEvent", params{"type": "touchEnd", "touchPoints": []params{}}, nil)
}

// click scrolls to an element, and clicks on its start so many times.
func (b *browser) click(selector string, times int) {
	b.t.Helper()
	x, y := b.scrollTo(selector)
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", params{"type": kind, "x": x, "y": y, "button": "left", "clickCount": times}, nil)
	}
}

func (b *browser) press(key string) {
	b.t.Helper()
	code := map[string]int{"Backspace": 8, "Tab": 9, "Enter": 13, "Escape": 27}[key]
	down := params{"type": "keyDown", "key": key, "windowsVirtualKeyCode": code}
	if key == "Enter" {
		down["text"] = "\r"
	}
	b.call("Input.dispatchKeyEvent", down, nil)
	b.call("Input.dispatchKeyEvent", params{"type": "keyUp", "key": key, "windowsVirtualKeyCode": code}, nil)
}

// filter types over what the filter holds.
func (b *browser) filter(text string) {
	b.t.Helper()
	b.click("#filter", 3)
	b.press("Backspace")
	b.call("Input.insertText", params{"text": text}, nil)
}

func (b *browser) resize(width, height int) {
	b.t.Helper()
	isPhone := width < 600
	b.call("Emulation.setDeviceMetricsOverride", params{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": isPhone}, nil)
	b.call("Emulation.setTouchEmulationEnabled", params{"enabled": isPhone}, nil)
}

// refreshes waits until the page has been drawn anew.
func (b *browser) refreshes() {
	b.t.Helper()
	b.await(fmt.Sprintf("one('footer').textContent !== %q", b.value("one('footer').textContent")))
}
