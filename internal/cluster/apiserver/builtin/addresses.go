package builtin

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

const (
	firstNodePort, nodePorts = 30000, 2768
	portTaken                = "provided port is already allocated"
	addressCount             = 1<<16 - 3
)

// Addresses records which Service holds each cluster IP and node port.
// Its zero value is ready, and it is not safe for concurrent use.
type Addresses struct {
	holders map[string]string
}

func holderName(s *corev1.Service) string { return s.Namespace + "/" + s.Name }

func heldBy(s *corev1.Service) []string {
	held := slices.Clone(s.Spec.ClusterIPs)
	for _, port := range s.Spec.Ports {
		held = append(held, strconv.Itoa(int(port.NodePort)))
	}
	held = append(held, strconv.Itoa(int(s.Spec.HealthCheckNodePort)))
	return slices.DeleteFunc(held, func(value string) bool { return value == "0" || value == corev1.ClusterIPNone })
}

// Record follows a write. Either state may be nil.
func (a *Addresses) Record(old, next *corev1.Service) {
	if old != nil {
		for _, value := range heldBy(old) {
			delete(a.holders, value)
		}
	}
	if next != nil {
		if a.holders == nil {
			a.holders = map[string]string{}
		}
		for _, value := range heldBy(next) {
			a.holders[value] = holderName(next)
		}
	}
}

// Assign gives a Service the address and ports that it lacks, and refuses those that
// another holds. They follow from its name, so that the order of creation does not show.
func (a *Addresses) Assign(s *corev1.Service) (errs field.ErrorList) {
	spec := &s.Spec
	taken := func(value string) bool { return a.holders[value] != "" && a.holders[value] != holderName(s) }
	pick := func(count uint32, render func(uint32) string) (string, uint32) {
		hash := fnv.New32a()
		hash.Write([]byte(holderName(s)))
		for step := range count {
			if n := (hash.Sum32()%count + step) % count; !taken(render(n)) && !slices.Contains(heldBy(s), render(n)) {
				return render(n), n
			}
		}
		errs = append(errs, field.InternalError(specPath, fmt.Errorf("range is full")))
		return "", 0
	}
	assignPort := func(path *field.Path, port *int32, wanted bool) {
		switch {
		case *port == 0 && wanted:
			_, n := pick(nodePorts, func(n uint32) string { return strconv.Itoa(firstNodePort + int(n)) })
			*port = firstNodePort + int32(n)
		case *port == 0:
		case *port < firstNodePort || *port >= firstNodePort+nodePorts:
			errs = append(errs, field.Invalid(path, *port, "provided port is not in the valid range. The range of valid ports is 30000-32767"))
		case taken(strconv.Itoa(int(*port))):
			errs = append(errs, field.Invalid(path, *port, portTaken))
		}
	}
	if spec.Type != corev1.ServiceTypeExternalName && spec.ClusterIP == "" && len(spec.ClusterIPs) == 0 {
		spec.ClusterIP, _ = pick(addressCount, func(n uint32) string { return fmt.Sprintf("10.96.%d.%d", (n+2)>>8, (n+2)&0xff) })
		spec.ClusterIPs = []string{spec.ClusterIP}
	} else if taken(spec.ClusterIP) {
		errs = append(errs, field.Invalid(specPath.Child("clusterIPs"), spec.ClusterIPs,
			fmt.Sprintf("failed to allocate IP %s: provided IP is already allocated", spec.ClusterIP)))
	}
	if hasNodePorts(spec) {
		for i := range spec.Ports {
			port, path := &spec.Ports[i], specPath.Child("ports").Index(i).Child("nodePort")
			wanted := ptr.Deref(spec.AllocateLoadBalancerNodePorts, true)
			for j, other := range spec.Ports {
				switch {
				case other.NodePort == 0:
				// One port has one node port, whatever its protocols.
				case other.Port == port.Port && other.Protocol != port.Protocol && wanted:
					fill(&port.NodePort, other.NodePort)
				case j < i && other.Port != port.Port && other.Protocol == port.Protocol && other.NodePort == port.NodePort:
					errs = append(errs, field.Invalid(path, port.NodePort, portTaken))
				}
			}
			assignPort(path, &port.NodePort, wanted)
		}
		assignPort(specPath.Child("healthCheckNodePort"), &spec.HealthCheckNodePort, hasHealthCheck(spec))
	}
	return errs
}
