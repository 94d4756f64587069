package protocol

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math"
	"strings"

	"github.com/tidwall/gjson"
)

// deepNesting is the count of brackets above which text is checked by the standard library,
// which limits depth. gjson is several times faster, but recurses without limit.
const deepNesting = 2000

// maxID leaves room for an app that names a sound by its URL.
const maxID = 4096

// maxKeys and maxItems bound the memory that reading one line takes, which could otherwise be a hundred times its length.
const (
	maxKeys  = 1024
	maxItems = 4096
)

// Object reads typed fields from a JSON object. A field that is missing or null reads as its zero value.
// One of the wrong type does too, and Err then names it. Errors never quote a value, which could be a secret.
type Object struct {
	path    string
	members []member
	// err is the first fault. An object shares it with those nested in it.
	err *error
}

type member struct {
	key   string
	value gjson.Result
}

// Parse checks that text is one JSON object. The strings read from it share its memory.
func Parse(text string) (Object, error) {
	if strings.Count(text, "[")+strings.Count(text, "{") > deepNesting || !gjson.Valid(text) {
		if err := json.Unmarshal([]byte(text), new(json.RawMessage)); err != nil {
			return Object{}, fmt.Errorf("malformed JSON: %w", err)
		}
	}
	value := gjson.Parse(text)
	if !value.IsObject() {
		return Object{}, fmt.Errorf("want a JSON object, got %s", describe(value))
	}
	o := newObject("", value, new(error))
	return o, o.Err()
}

func newObject(path string, value gjson.Result, err *error) Object {
	o := Object{path: path, err: err}
	if value.IsObject() {
		for key, value := range split(value.Raw) {
			if len(o.members) == maxKeys {
				o.Fail("*", fmt.Sprintf("want at most %d keys in an object", maxKeys))
				break
			}
			o.members = append(o.members, member{key, value})
		}
	}
	return o
}

// Err is the first fault found by any read of this object, or of one nested in it.
func (o Object) Err() error { return *o.err }

// Fail records that the field is not what it should be, as in Fail("state", "want 1, 2 or 3").
func (o Object) Fail(key, cause string) {
	if *o.err == nil {
		*o.err = errors.New(o.path + key + ": " + cause)
	}
}

// Value is the untyped field, for one that may be of several types.
func (o Object) Value(key string) gjson.Result {
	for i := range o.members {
		if o.members[i].key == key {
			return o.members[i].value
		}
	}
	return gjson.Result{}
}

// Has reports whether the field is there and not null.
func (o Object) Has(key string) bool { return o.Value(key).Type != gjson.Null }

// Require records an error if the field is missing or null. It returns the object, for the read that follows.
func (o Object) Require(key string) Object {
	if !o.Has(key) {
		o.Fail(key, "missing")
	}
	return o
}

// String reads a string.
func (o Object) String(key string) string {
	value := o.Value(key)
	return o.checked(key, value, value.Type == gjson.String, "a string").Str
}

// ID reads an id or a code, which vendors write as a string or as a number. It is a copy, and may be kept.
func (o Object) ID(key string) string {
	value := o.Value(key)
	id := o.checked(key, value, value.Type == gjson.String || value.Type == gjson.Number, "a string or a number").String()
	if len(id) > maxID {
		o.Fail(key, fmt.Sprintf("longer than %d bytes", maxID))
		return ""
	}
	return Clip(id, maxID)
}

// Bool reads true or false.
func (o Object) Bool(key string) bool {
	value := o.Value(key)
	return o.checked(key, value, value.IsBool(), "true or false").Type == gjson.True
}

// Int reads a number that fits in 64 bits, without its fraction.
func (o Object) Int(key string) int64 {
	value := o.Value(key)
	if math.Abs(value.Num) > math.MaxInt64 {
		o.Fail(key, "the number is too large")
		return 0
	}
	return o.checked(key, value, value.Type == gjson.Number, "a number").Int()
}

// Number reads a number from least to most.
func (o Object) Number(key string, least, most float64) float64 {
	value := o.Value(key)
	number := o.checked(key, value, value.Type == gjson.Number, "a number").Num
	if number < least || number > most {
		o.Fail(key, fmt.Sprintf("want a number from %.10g to %.10g", least, most))
		return 0
	}
	return number
}

// Object reads a nested object.
func (o Object) Object(key string) Object {
	value := o.Value(key)
	return newObject(o.path+key+".", o.checked(key, value, value.IsObject(), "an object"), o.err)
}

// Items reads a list, one item at a time.
func (o Object) Items(key string) iter.Seq2[int, gjson.Result] {
	return func(yield func(int, gjson.Result) bool) {
		list := o.Value(key)
		if !o.checked(key, list, list.IsArray(), "a list").IsArray() {
			return
		}
		i := 0
		for _, item := range split(list.Raw) {
			if i == maxItems {
				o.Fail(key, fmt.Sprintf("want at most %d items in a list", maxItems))
				return
			}
			if !yield(i, item) {
				return
			}
			i++
		}
	}
}

// Objects reads a list of objects, one at a time.
func (o Object) Objects(key string) iter.Seq2[int, Object] {
	return func(yield func(int, Object) bool) {
		for i, item := range o.Items(key) {
			if !yield(i, newObject(o.path+key+"[].", o.checked(key+"[]", item, item.IsObject(), "an object"), o.err)) {
				return
			}
		}
	}
}

func (o Object) checked(key string, value gjson.Result, ok bool, want string) gjson.Result {
	if ok || value.Type == gjson.Null {
		return value
	}
	o.Fail(key, "want "+want+", got "+describe(value))
	return gjson.Result{}
}

func describe(value gjson.Result) string {
	switch {
	case value.IsBool():
		return "a boolean"
	case value.IsArray():
		return "a list"
	case value.IsObject():
		return "an object"
	case value.Type == gjson.Number:
		return "a number"
	case value.Type == gjson.String:
		return "a string"
	}
	return "null"
}
