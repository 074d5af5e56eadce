// Package digest tells whether a Go value is what it was, without keeping it.
package digest

import (
	"hash/maphash"
	"math"
	"reflect"
	"time"
)

// deepest is far below any API object's last field. Only a cycle gets there.
const deepest = 100

// Of sums up all that value holds and points to, unexported fields included. It is not
// ok if that has a function, a channel or a cycle, of which nobody can say that it is unchanged.
// A sum means nothing under another seed, or in another process.
func Of(seed maphash.Seed, value any) (sum uint64, ok bool) {
	var hash maphash.Hash
	hash.SetSeed(seed)
	ok = write(&hash, reflect.ValueOf(&value).Elem(), 0)
	return hash.Sum64(), ok
}

func write(hash *maphash.Hash, value reflect.Value, depth int) (ok bool) {
	switch kind := value.Kind(); {
	case depth > deepest:
		return false
	case kind == reflect.String:
		maphash.WriteComparable(hash, value.Len())
		_, _ = hash.WriteString(value.String()) // it never fails
	case kind == reflect.Bool:
		maphash.WriteComparable(hash, value.Bool())
	case value.CanInt():
		maphash.WriteComparable(hash, value.Int())
	case value.CanUint():
		maphash.WriteComparable(hash, value.Uint())
	case value.CanFloat():
		maphash.WriteComparable(hash, math.Float64bits(value.Float()))
	case kind == reflect.Struct:
		for n := range value.NumField() {
			if !write(hash, value.Field(n), depth+1) {
				return false
			}
		}
	case kind == reflect.Array:
		return writeElements(hash, value, depth+1)
	case kind == reflect.Complex64 || kind == reflect.Complex128:
		return false
	default:
		maphash.WriteComparable(hash, value.IsNil())
		return value.IsNil() || writeTarget(hash, value, depth+1)
	}
	return true
}

// writeTarget is for what a value that is not nil refers to.
func writeTarget(hash *maphash.Hash, value reflect.Value, depth int) (ok bool) {
	switch kind := value.Kind(); {
	case value.Type() == reflect.TypeFor[*time.Location](): // the local one is filled in by whoever first needs it
		maphash.WriteComparable(hash, value.Pointer())
		return true
	case kind == reflect.Interface:
		maphash.WriteComparable(hash, value.Elem().Type())
		return write(hash, value.Elem(), depth)
	case kind == reflect.Pointer:
		return write(hash, value.Elem(), depth)
	case kind == reflect.Slice:
		return writeElements(hash, value, depth)
	case kind == reflect.Map:
		return writeEntries(hash, value, depth)
	}
	return false
}

func writeElements(hash *maphash.Hash, list reflect.Value, depth int) (ok bool) {
	maphash.WriteComparable(hash, list.Len())
	for n := range list.Len() {
		if !write(hash, list.Index(n), depth) {
			return false
		}
	}
	return true
}

// writeEntries adds up a sum of each, so that their order does not matter.
func writeEntries(hash *maphash.Hash, entries reflect.Value, depth int) (ok bool) {
	var total uint64
	var one maphash.Hash
	for entry := entries.MapRange(); entry.Next(); {
		one.SetSeed(hash.Seed())
		if !write(&one, entry.Key(), depth) || !write(&one, entry.Value(), depth) {
			return false
		}
		total += one.Sum64()
	}
	maphash.WriteComparable(hash, total)
	return true
}
