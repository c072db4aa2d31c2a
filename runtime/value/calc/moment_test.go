package calc

import "testing"

func TestATimestampOfNoDateIsNullWhateverItsTime(t *testing.T) {
	for _, clock := range []string{"", "999999", "093005"} {
		for _, day := range []string{"", "00000000"} {
			if got := TextOf(day).Date().At(TextOf(clock).Time()); got.state != NullMoment.state {
				t.Errorf("TIMESTAMP(%q, %q) is %+v, want NULL", day, clock, got)
			}
		}
	}
	if got := TextOf("20240131").Date().At(TextOf("").Time()); got.fault == nil {
		t.Errorf("a date with a blank time gives %+v, want a fault", got)
	}
}
