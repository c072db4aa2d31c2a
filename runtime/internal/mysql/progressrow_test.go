package mysql

import (
	"reflect"
	"testing"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// eachValue calls change with every number, text, flag and time below v. It
// gives each empty list and pointer one item first, so a new field is reached too.
func eachValue(v reflect.Value, path string, change func(path string, v reflect.Value)) {
	switch {
	case v.Kind() == reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		eachValue(v.Elem(), path, change)
	case v.Kind() == reflect.Slice:
		if v.IsNil() {
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		}
		eachValue(v.Index(0), path, change)
	case v.Kind() == reflect.Struct && v.Type() != reflect.TypeFor[time.Time]():
		for field, value := range v.Fields() {
			eachValue(value, path+"."+field.Name, change)
		}
	default:
		change(path, v)
	}
}

// A change that the row took for none would never be committed.
func TestEveryChangeOfTheProgressIsSaved(t *testing.T) {
	var p ccd.Progress
	eachValue(reflect.ValueOf(&p), "", func(string, reflect.Value) {})
	eachValue(reflect.ValueOf(&p), "Progress", func(path string, v reflect.Value) {
		row, err := rowOf(&p)
		if err != nil {
			t.Fatal(err)
		}
		if _, changed, _ := row.update(&p); changed {
			t.Errorf("before %s: a change where there is none", path)
		}
		switch {
		case v.CanInt():
			v.SetInt(1)
		case v.CanUint():
			v.SetUint(1)
		case v.Kind() == reflect.Bool:
			v.SetBool(true)
		case v.Kind() == reflect.String:
			v.SetString("x")
		default:
			v.Set(reflect.ValueOf(time.Unix(1, 0)))
		}
		stored := path != "Progress.Rewound" && path != "Progress.FailedOver" && path != "Progress.PassedTo"
		if _, changed, err := row.update(&p); changed != stored || err != nil {
			t.Errorf("%s: changed is %v: %v", path, changed, err)
		}
	})
}

// MySQL counts no row for an UPDATE that changes nothing, and that would read as a lost race.
func TestEmptyReceiptIsNoChangeFromNone(t *testing.T) {
	row, err := rowOf(&ccd.Progress{Version: 3})
	if err != nil {
		t.Fatal(err)
	}
	if _, changed, err := row.update(&ccd.Progress{Version: 3, Receipt: []byte{}, Lacks: []string{}}); changed || err != nil {
		t.Errorf("changed is %v: %v", changed, err)
	}
}

func TestUnchangedProgressIsNotEncodedAgain(t *testing.T) {
	p := &ccd.Progress{Version: 3, Receipt: []byte{1}, Tables: []*ccd.TableProgress{{Name: "item"}}}
	row, err := rowOf(p)
	if err != nil {
		t.Fatal(err)
	}
	row.state = "as encoded at the start"
	if next, changed, _ := row.update(p); changed || next.state != row.state {
		t.Errorf("changed is %v, and the state %s", changed, next.state)
	}
}
