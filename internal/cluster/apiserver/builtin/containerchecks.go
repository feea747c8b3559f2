package builtin

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

func (s podScope) checkMainContainer(path *field.Path, c corev1.Container) field.ErrorList {
	return append(s.checkContainer(path, &c), s.checkHandlers(path, &c)...)
}

func (s podScope) checkInitContainer(path *field.Path, c corev1.Container) field.ErrorList {
	errs := append(s.checkContainer(path, &c), optionalOneOf(path.Child("restartPolicy"), c.RestartPolicy, "Always")...)
	if isSidecar(&c) {
		return append(errs, s.checkHandlers(path, &c)...)
	}
	return append(errs, forbidHandlers(path, &c, "may not be set for init containers without restartPolicy=Always")...)
}

func isSidecar(c *corev1.Container) bool {
	return ptr.Deref(c.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways
}

func (s podScope) checkEphemeralContainer(path *field.Path, e corev1.EphemeralContainer) field.ErrorList {
	const why = "cannot be set for an Ephemeral Container"
	c := corev1.Container(e.EphemeralContainerCommon)
	errs := slices.Concat(s.checkContainer(path, &c), forbidHandlers(path, &c, why),
		forbiddenIf(path.Child("ports"), len(c.Ports) > 0, why),
		forbiddenIf(path.Child("resources"), len(c.Resources.Limits)+len(c.Resources.Requests) > 0, why))
	if target := e.TargetContainerName; target != "" && !s.names[target] {
		errs = append(errs, field.NotFound(path.Child("targetContainerName"), target))
	}
	return errs
}

func forbidHandlers(path *field.Path, c *corev1.Container, why string) field.ErrorList {
	return slices.Concat(
		forbiddenIf(path.Child("lifecycle"), c.Lifecycle != nil, why),
		forbiddenIf(path.Child("livenessProbe"), c.LivenessProbe != nil, why),
		forbiddenIf(path.Child("readinessProbe"), c.ReadinessProbe != nil, why),
		forbiddenIf(path.Child("startupProbe"), c.StartupProbe != nil, why))
}

// checkContainer judges what containers of all three sorts have in common.
func (s podScope) checkContainer(path *field.Path, c *corev1.Container) field.ErrorList {
	ports, resized := map[string]bool{}, map[corev1.ResourceName]bool{}
	return slices.Concat(
		checkLabelName(path.Child("name"), c.Name, s.names),
		required(path.Child("image"), c.Image != ""),
		oneOf(path.Child("terminationMessagePolicy"), c.TerminationMessagePolicy, "File", "FallbackToLogsOnError"),
		each(path.Child("ports"), c.Ports, func(path *field.Path, port corev1.ContainerPort) field.ErrorList {
			return checkContainerPort(path, port, ports)
		}),
		each(path.Child("env"), c.Env, checkVariable),
		each(path.Child("envFrom"), c.EnvFrom, func(at *field.Path, from corev1.EnvFromSource) field.ErrorList {
			return checkVariables(at, path.Child("envFrom"), from)
		}),
		s.checkMounts(path, c),
		oneOf(path.Child("imagePullPolicy"), c.ImagePullPolicy, "Always", "IfNotPresent", "Never"),
		s.checkResources(path.Child("resources"), c.Resources),
		each(path.Child("resizePolicy"), c.ResizePolicy, func(at *field.Path, p corev1.ContainerResizePolicy) field.ErrorList {
			list := path.Child("resizePolicy")
			return slices.Concat(unique(at, p.ResourceName, resized),
				requiredOneOf(list, p.ResourceName, "cpu", "memory"), requiredOneOf(list, p.RestartPolicy, "NotRequired", "RestartContainer"),
				invalidIf(list, s.spec.RestartPolicy == corev1.RestartPolicyNever && p.RestartPolicy != corev1.NotRequired, p.RestartPolicy,
					"must be 'NotRequired' when `restartPolicy` is 'Never'"))
		}),
		given(path.Child("securityContext"), c.SecurityContext, checkContainerSecurity))
}

func checkContainerPort(path *field.Path, port corev1.ContainerPort, names map[string]bool) field.ErrorList {
	return slices.Concat(
		onlyIf(port.Name != "", first(syntax(utilvalidation.IsValidPortName).optional(path.Child("name"), port.Name), unique(path.Child("name"), port.Name, names))),
		first(required(path.Child("containerPort"), port.ContainerPort != 0), checkPortNumber(path.Child("containerPort"), port.ContainerPort)),
		between(path.Child("hostPort"), nonZero(port.HostPort), 1, 65535),
		checkProtocol(path.Child("protocol"), port.Protocol))
}

var isVariableName syntax = utilvalidation.IsRelaxedEnvVarName

func checkVariable(path *field.Path, v corev1.EnvVar) field.ErrorList {
	errs, from := isVariableName.required(path.Child("name"), v.Name), v.ValueFrom
	if from == nil {
		return errs
	}
	path, chosen := path.Child("valueFrom"), len(alternatives(*from))
	return slices.Concat(errs,
		given(path.Child("fieldRef"), from.FieldRef, func(path *field.Path, ref corev1.ObjectFieldSelector) field.ErrorList {
			return checkFieldRef(path, ref, fieldsForVariables)
		}),
		given(path.Child("resourceFieldRef"), from.ResourceFieldRef, checkResourceRef),
		given(path.Child("configMapKeyRef"), from.ConfigMapKeyRef, func(path *field.Path, ref corev1.ConfigMapKeySelector) field.ErrorList {
			return checkKeyRef(path, ref.Name, ref.Key)
		}),
		given(path.Child("secretKeyRef"), from.SecretKeyRef, func(path *field.Path, ref corev1.SecretKeySelector) field.ErrorList {
			return checkKeyRef(path, ref.Name, ref.Key)
		}),
		first(
			invalidIf(path, chosen == 0, "", "must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef` or `secretKeyRef`"),
			invalidIf(path, v.Value != "", "", "may not be specified when `value` is not empty"),
			invalidIf(path, chosen > 1, "", "may not have more than one field specified at a time")))
}

func checkKeyRef(path *field.Path, name, key string) field.ErrorList {
	return append(isSubdomain.check(path.Child("name"), name), isDataKey.required(path.Child("key"), key)...)
}

func checkVariables(path, list *field.Path, from corev1.EnvFromSource) field.ErrorList {
	// Here a name may end in a dash, as the prefix of a generated one does.
	name := func(path *field.Path, name string) field.ErrorList {
		return first(required(path.Child("name"), name != ""), invalid(path.Child("name"), name, validation.NameIsDNSSubdomain(name, true)))
	}
	chosen := len(alternatives(from))
	return slices.Concat(
		isVariableName.optional(path.Child("prefix"), from.Prefix),
		given(path.Child("configMapRef"), from.ConfigMapRef, func(path *field.Path, ref corev1.ConfigMapEnvSource) field.ErrorList { return name(path, ref.Name) }),
		given(path.Child("secretRef"), from.SecretRef, func(path *field.Path, ref corev1.SecretEnvSource) field.ErrorList { return name(path, ref.Name) }),
		invalidIf(list, chosen == 0, "", "must specify one of: `configMapRef` or `secretRef`"),
		invalidIf(list, chosen > 1, "", "may not have more than one field specified at a time"))
}

// The fields of a Pod that the downward API offers.
var (
	fieldsForVariables = strings.Fields("metadata.name metadata.namespace metadata.uid spec.nodeName spec.serviceAccountName " +
		"status.hostIP status.hostIPs status.podIP status.podIPs")
	fieldsForFiles = strings.Fields("metadata.annotations metadata.labels metadata.name metadata.namespace metadata.uid")
	fieldsKnown    = slices.Concat(fieldsForVariables, fieldsForFiles, []string{"spec.restartPolicy", "spec.schedulerName", "status.phase"})
)

func checkFieldRef(path *field.Path, ref corev1.ObjectFieldSelector, offered []string) field.ErrorList {
	at, name := path.Child("fieldPath"), ref.FieldPath
	if name == "spec.host" {
		name = "spec.nodeName"
	}
	unknown := func(why string) field.ErrorList {
		return invalidIf(at, true, ref.FieldPath, "error converting fieldPath: "+why)
	}
	whole, key, subscripted := strings.Cut(strings.TrimSuffix(name, "']"), "['")
	switch subscripted = subscripted && strings.HasSuffix(name, "']"); {
	case name == "":
		return required(at, false)
	case ref.APIVersion != "v1":
		return unknown("unsupported pod version: " + ref.APIVersion)
	case subscripted && whole == "metadata.labels":
		return isQualifiedName.check(path, key)
	case subscripted && whole == "metadata.annotations":
		return isQualifiedName.check(path, strings.ToLower(key))
	case subscripted:
		return unknown("field label does not support subscript: " + name)
	case !slices.Contains(fieldsKnown, name):
		return unknown("field label not supported: " + name)
	}
	return oneOf(at, name, offered...)
}

func checkResourceRef(path *field.Path, ref corev1.ResourceFieldSelector) field.ErrorList {
	bound, name, _ := strings.Cut(ref.Resource, ".")
	if bound != "limits" && bound != "requests" || !isHugePages(corev1.ResourceName(name)) {
		errs := requiredOneOf(path.Child("resource"), ref.Resource,
			"limits.cpu", "limits.ephemeral-storage", "limits.memory", "requests.cpu", "requests.ephemeral-storage", "requests.memory")
		if len(errs) > 0 {
			return errs
		}
	}
	divisors, words := "1, 1k, 1M, 1G, 1T, 1P, 1E, 1Ki, 1Mi, 1Gi, 1Ti, 1Pi, 1Ei", "hugepages"
	switch name {
	case "cpu":
		divisors, words = "1m and 1", name
	case "memory":
		words = name
	case "ephemeral-storage":
		words = "local ephemeral storage"
	}
	known := ref.Divisor.IsZero() || slices.Contains(strings.Fields(strings.ReplaceAll(divisors, ",", "")), ref.Divisor.String())
	return invalidIf(path.Child("divisor"), !known, ref.Resource, fmt.Sprintf("only divisor's values %s are supported with the %s resource", divisors, words))
}

func (s podScope) checkHandlers(path *field.Path, c *corev1.Container) field.ErrorList {
	return slices.Concat(
		given(path.Child("lifecycle"), c.Lifecycle, func(path *field.Path, l corev1.Lifecycle) field.ErrorList {
			return append(given(path.Child("postStart"), l.PostStart, s.checkHook), given(path.Child("preStop"), l.PreStop, s.checkHook)...)
		}),
		given(path.Child("livenessProbe"), c.LivenessProbe, checkFatalProbe),
		given(path.Child("readinessProbe"), c.ReadinessProbe, func(path *field.Path, p corev1.Probe) field.ErrorList {
			grace := p.TerminationGracePeriodSeconds
			return append(checkProbe(path, p), invalidIf(path.Child("terminationGracePeriodSeconds"), grace != nil, grace, "must not be set for readinessProbes")...)
		}),
		given(path.Child("startupProbe"), c.StartupProbe, checkFatalProbe))
}

func (s podScope) checkHook(path *field.Path, h corev1.LifecycleHandler) field.ErrorList {
	grace := *s.spec.TerminationGracePeriodSeconds
	return slices.Concat(checkActions(path, alternatives(h), h.Exec, h.HTTPGet, h.TCPSocket),
		given(path.Child("sleep"), h.Sleep, func(path *field.Path, sleep corev1.SleepAction) field.ErrorList {
			return invalidIf(path, sleep.Seconds < 0 || sleep.Seconds > grace, sleep.Seconds,
				fmt.Sprintf("must be non-negative and less than terminationGracePeriodSeconds (%d)", grace))
		}))
}

// checkFatalProbe judges a probe whose failure restarts the container.
func checkFatalProbe(path *field.Path, p corev1.Probe) field.ErrorList {
	return append(checkProbe(path, p), invalidIf(path.Child("successThreshold"), p.SuccessThreshold != 1, p.SuccessThreshold, "must be 1")...)
}

func checkProbe(path *field.Path, p corev1.Probe) field.ErrorList {
	return slices.Concat(
		checkActions(path, alternatives(p.ProbeHandler), p.Exec, p.HTTPGet, p.TCPSocket),
		given(path.Child("grpc"), p.GRPC, func(path *field.Path, call corev1.GRPCAction) field.ErrorList {
			return checkPortNumber(path.Child("port"), call.Port)
		}),
		notNegative(path.Child("initialDelaySeconds"), &p.InitialDelaySeconds),
		notNegative(path.Child("timeoutSeconds"), &p.TimeoutSeconds),
		notNegative(path.Child("periodSeconds"), &p.PeriodSeconds),
		notNegative(path.Child("successThreshold"), &p.SuccessThreshold),
		notNegative(path.Child("failureThreshold"), &p.FailureThreshold),
		given(path.Child("terminationGracePeriodSeconds"), p.TerminationGracePeriodSeconds, positive))
}

func checkActions(path *field.Path, chosen []string, exec *corev1.ExecAction, get *corev1.HTTPGetAction, socket *corev1.TCPSocketAction) field.ErrorList {
	return slices.Concat(
		required(path.Child("exec", "command"), exec == nil || len(exec.Command) > 0),
		given(path.Child("httpGet"), get, func(path *field.Path, get corev1.HTTPGetAction) field.ErrorList {
			return slices.Concat(checkPortOrName(path.Child("port"), get.Port), oneOf(path.Child("scheme"), get.Scheme, "HTTP", "HTTPS"),
				each(path, get.HTTPHeaders, func(_ *field.Path, header corev1.HTTPHeader) field.ErrorList {
					return syntax(utilvalidation.IsHTTPHeaderName).check(path.Child("httpHeaders"), header.Name)
				}))
		}),
		given(path.Child("tcpSocket"), socket, func(path *field.Path, socket corev1.TCPSocketAction) field.ErrorList {
			return checkPortOrName(path.Child("port"), socket.Port)
		}),
		exactlyOne(path, "handler", chosen))
}
