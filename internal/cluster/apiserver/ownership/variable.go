package ownership

import (
	"bytes"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/store"
)

// variable is the key of a list's only item, which differs between objects that are otherwise alike.
type variable struct{ field, value string }

type variables []variable

// variablesOf returns the UID of the only owner that either state names, and a Pod's only address.
func variablesOf(live *store.Record, obj resource.Object) (vars variables) {
	var owners, addresses []string
	for _, o := range []resource.Object{obj, objectOf(live)} {
		if o == nil {
			continue
		}
		for _, owner := range o.GetOwnerReferences() {
			owners = append(owners, string(owner.UID))
		}
		if pod, ok := o.(*corev1.Pod); ok {
			for _, address := range pod.Status.PodIPs {
				addresses = append(addresses, address.IP)
			}
		}
	}
	for field, values := range [][]string{owners, addresses} {
		// A short or odd one might be a piece of something else.
		if values = slices.Compact(values); len(values) == 1 && len(values[0]) > 8 && strings.Trim(values[0], "0123456789abcdef-.") == "" {
			vars = append(vars, variable{[]string{"uid", "ip"}[field], values[0]})
		}
	}
	return vars
}

func objectOf(record *store.Record) resource.Object {
	if record == nil {
		return nil
	}
	return record.Object
}

func (vars variables) hide(text []byte) []byte {
	for _, v := range vars {
		text = bytes.ReplaceAll(text, []byte(v.value), []byte("\x00"+v.field))
	}
	return text
}

func (vars variables) show(text []byte) []byte {
	for _, v := range vars {
		text = bytes.ReplaceAll(text, []byte("\x00"+v.field), []byte(v.value))
	}
	return text
}
