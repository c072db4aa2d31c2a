package shape

import (
	"reflect"
	"testing"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

func TestARunHasEverySettingOfItsMirror(t *testing.T) {
	m := &Mirror[string, string]{}
	for field, v := range reflect.ValueOf(m).Elem().Fields() {
		switch v.Kind() {
		case reflect.Bool:
			v.SetBool(true)
		case reflect.Pointer:
			v.Set(reflect.New(v.Type().Elem()))
		case reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		default:
			if field.Name != "Codec" && field.Name != "Hook" {
				t.Fatalf("the test cannot fill %s", field.Name)
			}
			continue
		}
		r := m.start(&ccd.Work{Table: &ccd.Table{}})
		if !reflect.DeepEqual(reflect.ValueOf(r.settings).Elem().FieldByName(field.Name).Interface(), v.Interface()) {
			t.Errorf("a run lacks %s", field.Name)
		}
		v.SetZero()
	}
}

func TestEqualKeysHaveOneID(t *testing.T) {
	codec := typed(&Codec[string, string]{
		KeyOf:     func(row *string) string { return *row },
		SourceKey: func(key string) value.Image { return value.Image{{Text: key}} },
	}, nil)
	for i, want := range []struct {
		key string
		id  keyID
	}{{"A", 1}, {"", 0}, {"B", 2}, {"A", 1}, {"C", 3}, {"B", 2}} {
		codec.newRows(i)
		id := codec.keyOf(&typedRow[string]{want.key})
		if id != want.id || codec.sourceKey(id)[0].Text != want.key {
			t.Errorf("%q has the id %d, which stands for %v", want.key, id, codec.sourceKey(id))
		}
	}
}
