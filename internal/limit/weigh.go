package limit

import (
	"reflect"
	"time"
)

// Weigh estimates the bytes of memory that an API object holds. Its encoded size
// would not do: "{}," in a list can stand for a struct of hundreds of bytes.
func Weigh(object any) int { return behind(reflect.ValueOf(object)) }

// behind is what a value refers to, without the value itself.
func behind(v reflect.Value) (bytes int) {
	switch v.Kind() {
	case reflect.String:
		return v.Len()
	case reflect.Pointer, reflect.Interface:
		if !v.IsNil() {
			return sizeOf(v.Elem().Type()) + behind(v.Elem())
		}
	case reflect.Slice:
		element := v.Type().Elem()
		for n := 0; n < v.Len() && element.Kind() != reflect.Uint8; n++ {
			bytes += behind(v.Index(n))
		}
		bytes += v.Cap() * sizeOf(element)
	case reflect.Map:
		const leastSlots = 8
		for entry := v.MapRange(); entry.Next(); {
			bytes += behind(entry.Key()) + behind(entry.Value())
		}
		if !v.IsNil() {
			bytes += max(leastSlots, v.Len()*3/2) * (sizeOf(v.Type().Key()) + sizeOf(v.Type().Elem()))
		}
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[time.Time]() { // its zone is shared
			return 0
		}
		for n := range v.NumField() {
			bytes += behind(v.Field(n))
		}
	default:
	}
	return bytes
}

func sizeOf(t reflect.Type) int { return int(t.Size()) }
