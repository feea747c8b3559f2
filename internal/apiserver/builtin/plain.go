package builtin

// These kinds follow the common rules alone.
var configMaps, endpoints, nodes, claims, volumes, pods, podTemplates, replicationControllers, secrets, services,
	controllerRevisions, daemonSets, deployments, replicaSets, statefulSets, autoscalers, oldAutoscalers, cronJobs, jobs,
	networkPolicies, clusterRoleBindings, clusterRoles, roleBindings, roles, storageClasses, priorityClasses, leases,
	endpointSlices, scales behaviour
