daemonset-rolls:
- end:
  - controllerrevisions labels={app:web,controller-revision-hash:*} revision=1
  - daemonsets status={currentNumberScheduled:3,desiredNumberScheduled:3,numberAvailable:3,numberMisscheduled:0,numberReady:3,observedGeneration:1,updatedNumberScheduled:3}
  - pods generateName=agent- image=i:1 phase=Running
  - pods generateName=agent- image=i:1 phase=Running
  - pods generateName=agent- image=i:1 phase=Running
  statuses:
  - 0/0/0/0
  - 3/3/3/0
  - 3/3/3/1
  - 3/3/3/2
  - 3/3/3/3
- end:
  - controllerrevisions labels={app:web,controller-revision-hash:*} revision=1
  - controllerrevisions labels={app:web,controller-revision-hash:*} revision=2
  - daemonsets status={currentNumberScheduled:3,desiredNumberScheduled:3,numberAvailable:3,numberMisscheduled:0,numberReady:3,observedGeneration:2,updatedNumberScheduled:3}
  - pods generateName=agent- image=i:2 phase=Running
  - pods generateName=agent- image=i:2 phase=Running
  - pods generateName=agent- image=i:2 phase=Running
  statuses:
  - 3/3/3/3
  - 3/3/0/3
  - 3/3/1/2
  - 3/3/1/3
  - 3/3/2/2
  - 3/3/2/3
  - 3/3/3/2
  - 3/3/3/3
- end:
  - controllerrevisions labels={app:web,controller-revision-hash:*} revision=1
  - controllerrevisions labels={app:web,controller-revision-hash:*} revision=2
  - controllerrevisions labels={app:web,controller-revision-hash:*} revision=3
  - daemonsets status={currentNumberScheduled:1,desiredNumberScheduled:1,numberAvailable:1,numberMisscheduled:0,numberReady:1,observedGeneration:3,updatedNumberScheduled:1}
  - pods generateName=agent- image=i:2 phase=Running
  statuses:
  - 3/3/3/3
  - 1/1/0/1
  - 1/0/0/0
  - 1/1/1/0
  - 1/1/1/1
deployment-not-yet-available:
- end:
  - deployments generation=1 annotations={deployment.kubernetes.io/revision:1} status={conditions:[{message:Deployment
    does not have minimum availability.,reason:MinimumReplicasUnavailable,status:False,type:Available},{message:ReplicaSet
    \web-*\ is progressing.,reason:ReplicaSetUpdated,status:True,type:Progressing}],observedGeneration:1,readyReplicas:3,replicas:3,unavailableReplicas:3,updatedReplicas:3}
  - pods generateName=web-*- image=i:1 phase=Running
  - pods generateName=web-*- image=i:1 phase=Running
  - pods generateName=web-*- image=i:1 phase=Running
  - replicasets annotations={deployment.kubernetes.io/desired-replicas:3,deployment.kubernetes.io/max-replicas:4,deployment.kubernetes.io/revision:1}
    labels={app:web,pod-template-hash:*} replicas=3 selector={matchLabels:{app:web,pod-template-hash:*}}
    replicas=3
  statuses:
  - 0/0/0/0
  - 3/3/0/0
  - 3/3/1/0
  - 3/3/2/0
  - 3/3/3/0
deployment-pauses:
- end:
  - deployments generation=1 annotations={deployment.kubernetes.io/revision:1} status={availableReplicas:1,conditions:[{message:Deployment
    has minimum availability.,reason:MinimumReplicasAvailable,status:True,type:Available},{message:ReplicaSet
    \web-*\ has successfully progressed.,reason:NewReplicaSetAvailable,status:True,type:Progressing}],observedGeneration:1,readyReplicas:1,replicas:1,updatedReplicas:1}
  - pods generateName=web-*- image=i:1 phase=Running
  - replicasets annotations={deployment.kubernetes.io/desired-replicas:1,deployment.kubernetes.io/max-replicas:2,deployment.kubernetes.io/revision:1}
    labels={app:web,pod-template-hash:*} replicas=1 selector={matchLabels:{app:web,pod-template-hash:*}}
    replicas=1 availableReplicas=1
  statuses:
  - 0/0/0/0
  - 1/1/0/0
  - 1/1/1/1
- end:
  - deployments generation=2 annotations={deployment.kubernetes.io/revision:1} status={availableReplicas:1,conditions:[{message:Deployment
    has minimum availability.,reason:MinimumReplicasAvailable,status:True,type:Available},{message:Deployment
    is paused,reason:DeploymentPaused,status:Unknown,type:Progressing}],observedGeneration:2,readyReplicas:1,replicas:1,updatedReplicas:1}
  - pods generateName=web-*- image=i:1 phase=Running
  - replicasets annotations={deployment.kubernetes.io/desired-replicas:1,deployment.kubernetes.io/max-replicas:2,deployment.kubernetes.io/revision:1}
    labels={app:web,pod-template-hash:*} replicas=1 selector={matchLabels:{app:web,pod-template-hash:*}}
    replicas=1 availableReplicas=1
  statuses:
  - 1/1/1/1
- end:
  - deployments generation=3 annotations={deployment.kubernetes.io/revision:1} status={availableReplicas:1,conditions:[{message:Deployment
    has minimum availability.,reason:MinimumReplicasAvailable,status:True,type:Available},{message:Deployment
    is paused,reason:DeploymentPaused,status:Unknown,type:Progressing}],observedGeneration:3,readyReplicas:1,replicas:1}
  - pods generateName=web-*- image=i:1 phase=Running
  - replicasets annotations={deployment.kubernetes.io/desired-replicas:1,deployment.kubernetes.io/max-replicas:2,deployment.kubernetes.io/revision:1}
    labels={app:web,pod-template-hash:*} replicas=1 selector={matchLabels:{app:web,pod-template-hash:*}}
    replicas=1 availableReplicas=1
  statuses:
  - 1/1/1/1
  - 1/0/1/1
- end:
  - deployments generation=4 annotations={deployment.kubernetes.io/revision:1} status={availableReplicas:2,conditions:[{message:Deployment
    is paused,reason:DeploymentPaused,status:Unknown,type:Progressing},{message:Deployment
    has minimum availability.,reason:MinimumReplicasAvailable,status:True,type:Available}],observedGeneration:4,readyReplicas:2,replicas:2}
  - pods generateName=web-*- image=i:1 phase=Running
  - pods generateName=web-*- image=i:1 phase=Running
  - replicasets annotations={deployment.kubernetes.io/desired-replicas:2,deployment.kubernetes.io/max-replicas:3,deployment.kubernetes.io/revision:1}
    labels={app:web,pod-template-hash:*} replicas=2 selector={matchLabels:{app:web,pod-template-hash:*}}
    replicas=2 availableReplicas=2
  statuses:
  - 1/0/1/1
  - 2/0/1/1
  - 2/0/2/2
- end:
  - deployments generation=5 annotations={deployment.kubernetes.io/revision:2} status={availableReplicas:2,conditions:[{message:Deployment
    has minimum availability.,reason:MinimumReplicasAvailable,status:True,type:Available},{message:ReplicaSet
    \web-*\ has successfully progressed.,reason:NewReplicaSetAvailable,status:True,type:Progressing}],observedGeneration:5,readyReplicas:2,replicas:2,updatedReplicas:2}
  - pods generateName=web-*- image=i:2 phase=Running
  - pods generateName=web-*- image=i:2 phase=Running
  - replicasets annotations={deployment.kubernetes.io/desired-replicas:2,deployment.kubernetes.io/max-replicas:3,deployment.kubernetes.io/revision:1}
    labels={app:web,pod-template-hash:*} replicas=0 selector={matchLabels:{app:web,pod-template-hash:*}}
    replicas=0
  - replicasets annotations={deployment.kubernetes.io/desired-replicas:2,deployment.kubernetes.io/max-replicas:3,deployment.kubernetes.io/revision:2}
    labels={app:web,pod-template-hash:*} replicas=2 selector={matchLabels:{app:web,pod-template-hash:*}}
    replicas=2 availableReplicas=2
  statuses:
  - 2/0/2/2
  - 3/1/2/2
  - 3/1/3/3
  - 2/1/2/2
  - 3/2/2/2
  - 3/2/3/3
  - 2/2/2/2
deployment-recreates:
- end:
  - deployments generation=1 annotations={deployment.kubernetes.io/revision:1} status={availableReplicas:3,conditions:[{message:Deployment
    has minimum availability.,reason:MinimumReplicasAvailable,status:True,type:Available},{message:ReplicaSet
    \web-*\ has successfully progressed.,reason:NewReplicaSetAvailable,status:True,type:Progressing}],observedGeneration:1,readyReplicas:3,replicas:3,updatedReplicas:3}
  - pods generateName=web-*- image=i:1 phase=Running
  - pods generateName=web-*- image=i:1 phase=Running
  - pods generateName=web-*- image=i:1 phase=Running
  - replicasets annotations={deployment.kubernetes.io/desired-replicas:3,deployment.kubernetes.io/max-replicas:3,deployment.kubernetes.io/revision:1}
    labels={app:web,pod-template-hash:*} replicas=3 selector={matchLabels:{app:web,pod-template-hash:*}}
    replicas=3 availableReplicas=3
  statuses:
  - 0/0/0/0
  - 3/3/0/0
  - 3/3/1/1
  - 3/3/2/2
  - 3/3/3/3
- end:
  - deployments generation=2 annotations={deployment.kubernetes.io/revision:2} status={availableReplicas:3,conditions:[{message:Deployment
    has minimum availability.,reason:MinimumReplicasAvailable,status:True,type:Available},{message:ReplicaSet
    \web-*\ has successfully progressed.,reason:NewReplicaSetAvailable,status:True,type:Progressing}],observedGeneration:2,readyReplicas:3,replicas:3,updatedReplicas:3}
  - pods generateName=web-*- image=i:2 phase=Running
  - pods generateName=web-*- image=i:2 phase=Running
  - pods generateName=web-*- image=i:2 phase=Running
  - replicasets annotations={deployment.kubernetes.io/desired-replicas:3,deployment.kubernetes.io/max-replicas:3,deployment.kubernetes.io/revision:2}
    labels={app:web,pod-template-hash:*} replicas=3 selector={matchLabels:{app:web,pod-template-hash:*}}
    replicas=3 availableReplicas=3
  statuses:
  - 3/3/3/3
  - 3/0/3/3
  - 0/0/0/0
  - 3/3/0/0
  - 3/3/1/1
  - 3/3/2/2
  - 3/3/3/3
deployment-rolls:
- end:
  - deployments generation=1 annotations={deployment.kubernetes.io/revision:1} status={availableReplicas:3,conditions:[{message:Deployment
    has minimum availability.,reason:MinimumReplicasAvailable,status:True,type:Available},{message:ReplicaSet
    \web-*\ has successfully progressed.,reason:NewReplicaSetAvailable,status:True,type:Progressing}],observedGeneration:1,readyReplicas:3,replicas:3,updatedReplicas:3}
  - pods generateName=web-*- image=i:1 phase=Running
  - pods generateName=web-*- image=i:1 phase=Running
  - pods generateName=web-*- image=i:1 phase=Running
  - replicasets annotations={deployment.kubernetes.io/desired-replicas:3,deployment.kubernetes.io/max-replicas:4,deployment.kubernetes.io/revision:1}
    labels={app:web,pod-template-hash:*} replicas=3 selector={matchLabels:{app:web,pod-template-hash:*}}
    replicas=3 availableReplicas=3
  statuses:
  - 0/0/0/0
  - 3/3/0/0
  - 3/3/1/1
  - 3/3/2/2
  - 3/3/3/3
- end:
  - deployments generation=2 annotations={deployment.kubernetes.io/revision:2} status={availableReplicas:3,conditions:[{message:Deployment
    has minimum availability.,reason:MinimumReplicasAvailable,status:True,type:Available},{message:ReplicaSet
    \web-*\ has successfully progressed.,reason:NewReplicaSetAvailable,status:True,type:Progressing}],observedGeneration:2,readyReplicas:3,replicas:3,updatedReplicas:3}
  - pods generateName=web-*- image=i:2 phase=Running
  - pods generateName=web-*- image=i:2 phase=Running
  - pods generateName=web-*- image=i:2 phase=Running
  - replicasets annotations={deployment.kubernetes.io/desired-replicas:3,deployment.kubernetes.io/max-replicas:4,deployment.kubernetes.io/revision:1}
    labels={app:web,pod-template-hash:*} replicas=0 selector={matchLabels:{app:web,pod-template-hash:*}}
    replicas=0
  - replicasets annotations={deployment.kubernetes.io/desired-replicas:3,deployment.kubernetes.io/max-replicas:4,deployment.kubernetes.io/revision:2}
    labels={app:web,pod-template-hash:*} replicas=3 selector={matchLabels:{app:web,pod-template-hash:*}}
    replicas=3 availableReplicas=3
  statuses:
  - 3/3/3/3
  - 3/0/3/3
  - 4/1/3/3
  - 4/1/4/4
  - 4/2/3/3
  - 4/2/4/4
  - 3/2/3/3
  - 4/3/3/3
  - 4/3/4/4
  - 3/3/3/3
- end:
  - deployments generation=3 annotations={deployment.kubernetes.io/revision:3} status={availableReplicas:3,conditions:[{message:Deployment
    has minimum availability.,reason:MinimumReplicasAvailable,status:True,type:Available},{message:ReplicaSet
    \web-*\ has successfully progressed.,reason:NewReplicaSetAvailable,status:True,type:Progressing}],observedGeneration:3,readyReplicas:3,replicas:3,updatedReplicas:3}
  - pods generateName=web-*- image=i:1 phase=Running
  - pods generateName=web-*- image=i:1 phase=Running
  - pods generateName=web-*- image=i:1 phase=Running
  - replicasets annotations={deployment.kubernetes.io/desired-replicas:3,deployment.kubernetes.io/max-replicas:4,deployment.kubernetes.io/revision:2}
    labels={app:web,pod-template-hash:*} replicas=0 selector={matchLabels:{app:web,pod-template-hash:*}}
    replicas=0
  - replicasets annotations={deployment.kubernetes.io/desired-replicas:3,deployment.kubernetes.io/max-replicas:4,deployment.kubernetes.io/revision:3,deployment.kubernetes.io/revision-history:1}
    labels={app:web,pod-template-hash:*} replicas=3 selector={matchLabels:{app:web,pod-template-hash:*}}
    replicas=3 availableReplicas=3
  statuses:
  - 3/3/3/3
  - 3/0/3/3
  - 4/1/3/3
  - 4/1/4/4
  - 3/1/3/3
  - 4/2/3/3
  - 4/2/4/4
  - 3/2/3/3
  - 4/3/3/3
  - 4/3/4/4
  - 3/3/3/3
deployment-scales:
- end:
  - deployments generation=1 annotations={deployment.kubernetes.io/revision:1} status={availableReplicas:3,conditions:[{message:Deployment
    has minimum availability.,reason:MinimumReplicasAvailable,status:True,type:Available},{message:ReplicaSet
    \web-*\ has successfully progressed.,reason:NewReplicaSetAvailable,status:True,type:Progressing}],observedGeneration:1,readyReplicas:3,replicas:3,updatedReplicas:3}
  - pods generateName=web-*- image=i:1 phase=Running
  - pods generateName=web-*- image=i:1 phase=Running
  - pods generateName=web-*- image=i:1 phase=Running
  - replicasets annotations={deployment.kubernetes.io/desired-replicas:3,deployment.kubernetes.io/max-replicas:4,deployment.kubernetes.io/revision:1}
    labels={app:web,pod-template-hash:*} replicas=3 selector={matchLabels:{app:web,pod-template-hash:*}}
    replicas=3 availableReplicas=3
  statuses:
  - 0/0/0/0
  - 3/3/0/0
  - 3/3/1/1
  - 3/3/2/2
  - 3/3/3/3
- end:
  - deployments generation=2 annotations={deployment.kubernetes.io/revision:1} status={availableReplicas:3,conditions:[{message:Deployment
    has minimum availability.,reason:MinimumReplicasAvailable,status:True,type:Available},{message:ReplicaSet
    \web-*\ has successfully progressed.,reason:NewReplicaSetAvailable,status:True,type:Progressing}],observedGeneration:2,readyReplicas:3,replicas:3,updatedReplicas:3}
  - pods generateName=web-*- image=i:1 phase=Running
  - pods generateName=web-*- image=i:1 phase=Running
  - pods generateName=web-*- image=i:1 phase=Running
  - replicasets annotations={deployment.kubernetes.io/desired-replicas:3,deployment.kubernetes.io/max-replicas:4,deployment.kubernetes.io/revision:1}
    labels={app:web,pod-template-hash:*} replicas=3 selector={matchLabels:{app:web,pod-template-hash:*}}
    replicas=3 availableReplicas=3
  statuses:
  - 3/3/3/3
- end:
  - deployments generation=3 annotations={deployment.kubernetes.io/revision:1,note:kept}
    status={availableReplicas:3,conditions:[{message:Deployment has minimum availability.,reason:MinimumReplicasAvailable,status:True,type:Available},{message:ReplicaSet
    \web-*\ has successfully progressed.,reason:NewReplicaSetAvailable,status:True,type:Progressing}],observedGeneration:3,readyReplicas:3,replicas:3,updatedReplicas:3}
  - pods generateName=web-*- image=i:1 phase=Running
  - pods generateName=web-*- image=i:1 phase=Running
  - pods generateName=web-*- image=i:1 phase=Running
  - replicasets annotations={deployment.kubernetes.io/desired-replicas:3,deployment.kubernetes.io/max-replicas:4,deployment.kubernetes.io/revision:1,note:kept}
    labels={app:web,pod-template-hash:*} replicas=3 selector={matchLabels:{app:web,pod-template-hash:*}}
    replicas=3 availableReplicas=3
  statuses:
  - 3/3/3/3
- end:
  - deployments generation=4 annotations={deployment.kubernetes.io/revision:1,note:kept}
    status={conditions:[{message:Deployment has minimum availability.,reason:MinimumReplicasAvailable,status:True,type:Available},{message:ReplicaSet
    \web-*\ has successfully progressed.,reason:NewReplicaSetAvailable,status:True,type:Progressing}],observedGeneration:4}
  - replicasets annotations={deployment.kubernetes.io/desired-replicas:0,deployment.kubernetes.io/max-replicas:0,deployment.kubernetes.io/revision:1,note:kept}
    labels={app:web,pod-template-hash:*} replicas=0 selector={matchLabels:{app:web,pod-template-hash:*}}
    replicas=0
  statuses:
  - 3/3/3/3
  - 0/0/0/0
- end:
  - deployments generation=5 annotations={deployment.kubernetes.io/revision:1,note:kept}
    status={availableReplicas:2,conditions:[{message:ReplicaSet \web-*\ has successfully
    progressed.,reason:NewReplicaSetAvailable,status:True,type:Progressing},{message:Deployment
    has minimum availability.,reason:MinimumReplicasAvailable,status:True,type:Available}],observedGeneration:5,readyReplicas:2,replicas:2,updatedReplicas:2}
  - pods generateName=web-*- image=i:1 phase=Running
  - pods generateName=web-*- image=i:1 phase=Running
  - replicasets annotations={deployment.kubernetes.io/desired-replicas:2,deployment.kubernetes.io/max-replicas:3,deployment.kubernetes.io/revision:1,note:kept}
    labels={app:web,pod-template-hash:*} replicas=2 selector={matchLabels:{app:web,pod-template-hash:*}}
    replicas=2 availableReplicas=2
  statuses:
  - 0/0/0/0
  - 2/2/0/0
  - 2/2/1/1
  - 2/2/2/2
deployment-without-surge:
- end:
  - deployments generation=1 annotations={deployment.kubernetes.io/revision:1} status={availableReplicas:3,conditions:[{message:Deployment
    has minimum availability.,reason:MinimumReplicasAvailable,status:True,type:Available},{message:ReplicaSet
    \web-*\ has successfully progressed.,reason:NewReplicaSetAvailable,status:True,type:Progressing}],observedGeneration:1,readyReplicas:3,replicas:3,updatedReplicas:3}
  - pods generateName=web-*- image=i:1 phase=Running
  - pods generateName=web-*- image=i:1 phase=Running
  - pods generateName=web-*- image=i:1 phase=Running
  - replicasets annotations={deployment.kubernetes.io/desired-replicas:3,deployment.kubernetes.io/max-replicas:3,deployment.kubernetes.io/revision:1}
    labels={app:web,pod-template-hash:*} replicas=3 selector={matchLabels:{app:web,pod-template-hash:*}}
    replicas=3 availableReplicas=3
  statuses:
  - 0/0/0/0
  - 3/3/0/0
  - 3/3/1/1
  - 3/3/2/2
  - 3/3/3/3
- end:
  - deployments generation=2 annotations={deployment.kubernetes.io/revision:2} status={availableReplicas:3,conditions:[{message:Deployment
    has minimum availability.,reason:MinimumReplicasAvailable,status:True,type:Available},{message:ReplicaSet
    \web-*\ has successfully progressed.,reason:NewReplicaSetAvailable,status:True,type:Progressing}],observedGeneration:2,readyReplicas:3,replicas:3,updatedReplicas:3}
  - pods generateName=web-*- image=i:2 phase=Running
  - pods generateName=web-*- image=i:2 phase=Running
  - pods generateName=web-*- image=i:2 phase=Running
  - replicasets annotations={deployment.kubernetes.io/desired-replicas:3,deployment.kubernetes.io/max-replicas:3,deployment.kubernetes.io/revision:1}
    labels={app:web,pod-template-hash:*} replicas=0 selector={matchLabels:{app:web,pod-template-hash:*}}
    replicas=0
  - replicasets annotations={deployment.kubernetes.io/desired-replicas:3,deployment.kubernetes.io/max-replicas:3,deployment.kubernetes.io/revision:2}
    labels={app:web,pod-template-hash:*} replicas=3 selector={matchLabels:{app:web,pod-template-hash:*}}
    replicas=3 availableReplicas=3
  statuses:
  - 3/3/3/3
  - 3/0/3/3
  - 2/0/2/2
  - 3/1/2/2
  - 3/1/3/3
  - 2/1/2/2
  - 3/2/2/2
  - 3/2/3/3
  - 2/2/2/2
  - 3/3/2/2
  - 3/3/3/3
job-completes:
- end:
  - jobs status={completionTime:*,conditions:[{message:Reached expected number of
    succeeded pods,reason:CompletionsReached,status:True,type:SuccessCriteriaMet},{message:Reached
    expected number of succeeded pods,reason:CompletionsReached,status:True,type:Complete}],ready:0,startTime:*,succeeded:2,terminating:0,uncountedTerminatedPods:{}}
  - pods generateName=work- image=i phase=Succeeded
  - pods generateName=work- image=i phase=Succeeded
  statuses:
  - 0/0/0
  - 1/0/0
  - 1/1/0
  - 0/1/0
  - 0/2/0
job-resumes:
- end:
  - jobs status={conditions:[{message:Job suspended,reason:JobSuspended,status:True,type:Suspended}],ready:0,terminating:0,uncountedTerminatedPods:{}}
  statuses:
  - 0/0/0
- end:
  - jobs status={completedIndexes:0-2,completionTime:*,conditions:[{message:Job resumed,reason:JobResumed,status:False,type:Suspended},{message:Reached
    expected number of succeeded pods,reason:CompletionsReached,status:True,type:SuccessCriteriaMet},{message:Reached
    expected number of succeeded pods,reason:CompletionsReached,status:True,type:Complete}],ready:0,startTime:*,succeeded:3,terminating:0,uncountedTerminatedPods:{}}
  - pods generateName=work-0- hostname=work-0 image=i phase=Succeeded
  - pods generateName=work-1- hostname=work-1 image=i phase=Succeeded
  - pods generateName=work-2- hostname=work-2 image=i phase=Succeeded
  statuses:
  - 0/0/0
  - 1/0/0
  - 1/1/0
  - 1/2/0
  - 0/3/0
- end: null
  statuses:
  - 0/3/0
service-and-budget:
- end:
  - deployments generation=1 annotations={deployment.kubernetes.io/revision:1} status={availableReplicas:3,conditions:[{message:Deployment
    has minimum availability.,reason:MinimumReplicasAvailable,status:True,type:Available},{message:ReplicaSet
    \web-*\ has successfully progressed.,reason:NewReplicaSetAvailable,status:True,type:Progressing}],observedGeneration:1,readyReplicas:3,replicas:3,updatedReplicas:3}
  - endpoints labels={endpoints.kubernetes.io/managed-by:endpoint-controller,tier:front}
    ports=[{name:web,port:8080,protocol:TCP}] kind=Pod
  - endpointslices labels={endpointslice.kubernetes.io/managed-by:endpointslice-controller.k8s.io,kubernetes.io/service-name:web,tier:front}
    ports=[{name:web,port:8080,protocol:TCP}] conditions={ready:true,serving:true,terminating:false}
    conditions={ready:true,serving:true,terminating:false} conditions={ready:true,serving:true,terminating:false}
  - poddisruptionbudgets status={conditions:[{message:,observedGeneration:1,reason:SufficientPods,status:True,type:DisruptionAllowed}],currentHealthy:3,desiredHealthy:1,disruptionsAllowed:2,expectedPods:3,observedGeneration:1}
  - pods generateName=web-*- image=i:1 phase=Running
  - pods generateName=web-*- image=i:1 phase=Running
  - pods generateName=web-*- image=i:1 phase=Running
  - replicasets annotations={deployment.kubernetes.io/desired-replicas:3,deployment.kubernetes.io/max-replicas:4,deployment.kubernetes.io/revision:1}
    labels={app:web,pod-template-hash:*} replicas=3 selector={matchLabels:{app:web,pod-template-hash:*}}
    replicas=3 availableReplicas=3
  statuses:
  - 0/0/0/0
  - 3/3/0/0
  - 3/3/1/1
  - 3/3/2/2
  - 3/3/3/3
- end:
  - deployments generation=2 annotations={deployment.kubernetes.io/revision:1} status={availableReplicas:1,conditions:[{message:Deployment
    has minimum availability.,reason:MinimumReplicasAvailable,status:True,type:Available},{message:ReplicaSet
    \web-*\ has successfully progressed.,reason:NewReplicaSetAvailable,status:True,type:Progressing}],observedGeneration:2,readyReplicas:1,replicas:1,updatedReplicas:1}
  - endpoints labels={endpoints.kubernetes.io/managed-by:endpoint-controller,tier:front}
    ports=[{name:web,port:8080,protocol:TCP}] kind=Pod
  - endpointslices labels={endpointslice.kubernetes.io/managed-by:endpointslice-controller.k8s.io,kubernetes.io/service-name:web,tier:front}
    ports=[{name:web,port:8080,protocol:TCP}] conditions={ready:true,serving:true,terminating:false}
  - poddisruptionbudgets status={conditions:[{message:,observedGeneration:1,reason:SufficientPods,status:True,type:DisruptionAllowed}],currentHealthy:1,desiredHealthy:0,disruptionsAllowed:1,expectedPods:1,observedGeneration:1}
  - pods generateName=web-*- image=i:1 phase=Running
  - replicasets annotations={deployment.kubernetes.io/desired-replicas:1,deployment.kubernetes.io/max-replicas:2,deployment.kubernetes.io/revision:1}
    labels={app:web,pod-template-hash:*} replicas=1 selector={matchLabels:{app:web,pod-template-hash:*}}
    replicas=1 availableReplicas=1
  statuses:
  - 3/3/3/3
  - 1/1/1/1
- end:
  - deployments generation=3 annotations={deployment.kubernetes.io/revision:1} status={conditions:[{message:Deployment
    has minimum availability.,reason:MinimumReplicasAvailable,status:True,type:Available},{message:ReplicaSet
    \web-*\ has successfully progressed.,reason:NewReplicaSetAvailable,status:True,type:Progressing}],observedGeneration:3}
  - endpoints labels={endpoints.kubernetes.io/managed-by:endpoint-controller,tier:front}
  - endpointslices labels={endpointslice.kubernetes.io/managed-by:endpointslice-controller.k8s.io,kubernetes.io/service-name:web,tier:front}
  - poddisruptionbudgets status={conditions:[{message:,observedGeneration:1,reason:InsufficientPods,status:False,type:DisruptionAllowed}],currentHealthy:0,desiredHealthy:0,disruptionsAllowed:0,expectedPods:0,observedGeneration:1}
  - replicasets annotations={deployment.kubernetes.io/desired-replicas:0,deployment.kubernetes.io/max-replicas:0,deployment.kubernetes.io/revision:1}
    labels={app:web,pod-template-hash:*} replicas=0 selector={matchLabels:{app:web,pod-template-hash:*}}
    replicas=0
  statuses:
  - 1/1/1/1
  - 0/0/0/0
statefulset-claims:
- end:
  - controllerrevisions labels={app:web,controller.kubernetes.io/hash:*} revision=1
  - persistentvolumeclaims name=data-db-0 labels={app:web,for:data}
  - persistentvolumeclaims name=data-db-1 labels={app:web,for:data}
  - persistentvolumeclaims name=data-db-2 labels={app:web,for:data}
  - pods generateName=db- hostname=db-0 volumes=[{name:data,persistentVolumeClaim:{claimName:data-db-0}}]
    image=i:1 phase=Running
  - pods generateName=db- hostname=db-1 volumes=[{name:data,persistentVolumeClaim:{claimName:data-db-1}}]
    image=i:1 phase=Running
  - pods generateName=db- hostname=db-2 volumes=[{name:data,persistentVolumeClaim:{claimName:data-db-2}}]
    image=i:1 phase=Running
  - statefulsets status={availableReplicas:3,collisionCount:0,currentReplicas:3,currentRevision:db-*,observedGeneration:1,readyReplicas:3,replicas:3,updateRevision:db-*,updatedReplicas:3}
  statuses:
  - 0/0/0/0
  - 1/1/0/0
  - 1/1/1/1
  - 2/2/1/1
  - 2/2/2/2
  - 3/3/2/2
  - 3/3/3/3
- end:
  - controllerrevisions labels={app:web,controller.kubernetes.io/hash:*} revision=1
  - persistentvolumeclaims name=data-db-0 labels={app:web,for:data}
  - persistentvolumeclaims name=data-db-1 labels={app:web,for:data}
  - persistentvolumeclaims name=data-db-2 labels={app:web,for:data}
  - pods generateName=db- hostname=db-0 volumes=[{name:data,persistentVolumeClaim:{claimName:data-db-0}}]
    image=i:1 phase=Running
  - pods generateName=db- hostname=db-1 volumes=[{name:data,persistentVolumeClaim:{claimName:data-db-1}}]
    image=i:1 phase=Running
  - statefulsets status={availableReplicas:2,collisionCount:0,currentReplicas:2,currentRevision:db-*,observedGeneration:2,readyReplicas:2,replicas:2,updateRevision:db-*,updatedReplicas:2}
  statuses:
  - 3/3/3/3
  - 3/2/3/3
  - 3/2/2/2
  - 2/2/2/2
- end:
  - controllerrevisions labels={app:web,controller.kubernetes.io/hash:*} revision=1
  - persistentvolumeclaims name=data-db-0 labels={app:web,for:data} kind=StatefulSet
  - persistentvolumeclaims name=data-db-1 labels={app:web,for:data} kind=StatefulSet
  - persistentvolumeclaims name=data-db-2 labels={app:web,for:data}
  - pods generateName=db- hostname=db-0 volumes=[{name:data,persistentVolumeClaim:{claimName:data-db-0}}]
    image=i:1 phase=Running
  - pods generateName=db- hostname=db-1 volumes=[{name:data,persistentVolumeClaim:{claimName:data-db-1}}]
    image=i:1 phase=Running
  - statefulsets status={availableReplicas:2,collisionCount:0,currentReplicas:2,currentRevision:db-*,observedGeneration:3,readyReplicas:2,replicas:2,updateRevision:db-*,updatedReplicas:2}
  statuses:
  - 2/2/2/2
- end:
  - controllerrevisions labels={app:web,controller.kubernetes.io/hash:*} revision=1
  - persistentvolumeclaims name=data-db-0 labels={app:web,for:data} kind=StatefulSet
  - persistentvolumeclaims name=data-db-2 labels={app:web,for:data}
  - pods generateName=db- hostname=db-0 volumes=[{name:data,persistentVolumeClaim:{claimName:data-db-0}}]
    image=i:1 phase=Running
  - statefulsets status={availableReplicas:1,collisionCount:0,currentReplicas:1,currentRevision:db-*,observedGeneration:4,readyReplicas:1,replicas:1,updateRevision:db-*,updatedReplicas:1}
  statuses:
  - 2/2/2/2
  - 2/1/2/2
  - 2/1/1/1
  - 1/1/1/1
statefulset-on-delete:
- end:
  - controllerrevisions labels={app:web,controller.kubernetes.io/hash:*} revision=1
  - poddisruptionbudgets status={conditions:[{message:,observedGeneration:1,reason:InsufficientPods,status:False,type:DisruptionAllowed}],currentHealthy:3,desiredHealthy:3,disruptionsAllowed:0,expectedPods:3,observedGeneration:1}
  - pods generateName=db- hostname=db-0 image=i:1 phase=Running
  - pods generateName=db- hostname=db-1 image=i:1 phase=Running
  - pods generateName=db- hostname=db-2 image=i:1 phase=Running
  - statefulsets status={availableReplicas:3,collisionCount:0,currentReplicas:3,currentRevision:db-*,observedGeneration:1,readyReplicas:3,replicas:3,updateRevision:db-*,updatedReplicas:3}
  statuses:
  - 0/0/0/0
  - 1/1/0/0
  - 1/1/1/1
  - 2/2/1/1
  - 2/2/2/2
  - 3/3/2/2
  - 3/3/3/3
- end:
  - controllerrevisions labels={app:web,controller.kubernetes.io/hash:*} revision=1
  - controllerrevisions labels={app:web,controller.kubernetes.io/hash:*} revision=2
  - poddisruptionbudgets status={conditions:[{message:,observedGeneration:1,reason:InsufficientPods,status:False,type:DisruptionAllowed}],currentHealthy:3,desiredHealthy:3,disruptionsAllowed:0,expectedPods:3,observedGeneration:1}
  - pods generateName=db- hostname=db-0 image=i:1 phase=Running
  - pods generateName=db- hostname=db-1 image=i:1 phase=Running
  - pods generateName=db- hostname=db-2 image=i:1 phase=Running
  - statefulsets status={availableReplicas:3,collisionCount:0,currentReplicas:3,currentRevision:db-*,observedGeneration:2,readyReplicas:3,replicas:3,updateRevision:db-*}
  statuses:
  - 3/3/3/3
  - 3/0/3/3
- end:
  - controllerrevisions labels={app:web,controller.kubernetes.io/hash:*} revision=1
  - controllerrevisions labels={app:web,controller.kubernetes.io/hash:*} revision=2
  - poddisruptionbudgets status={conditions:[{message:,observedGeneration:1,reason:SufficientPods,status:True,type:DisruptionAllowed}],currentHealthy:4,desiredHealthy:3,disruptionsAllowed:1,expectedPods:4,observedGeneration:1}
  - pods generateName=db- hostname=db-0 image=i:1 phase=Running
  - pods generateName=db- hostname=db-1 image=i:1 phase=Running
  - pods generateName=db- hostname=db-2 image=i:1 phase=Running
  - pods generateName=db- hostname=db-3 image=i:2 phase=Running
  - statefulsets status={availableReplicas:4,collisionCount:0,currentReplicas:3,currentRevision:db-*,observedGeneration:3,readyReplicas:4,replicas:4,updateRevision:db-*,updatedReplicas:1}
  statuses:
  - 3/0/3/3
  - 4/1/3/3
  - 4/1/4/4
statefulset-partition:
- end:
  - controllerrevisions labels={app:web,controller.kubernetes.io/hash:*} revision=1
  - pods generateName=db- hostname=db-1 image=i:1 phase=Running
  - pods generateName=db- hostname=db-2 image=i:1 phase=Running
  - pods generateName=db- hostname=db-3 image=i:1 phase=Running
  - statefulsets status={availableReplicas:3,collisionCount:0,currentReplicas:3,currentRevision:db-*,observedGeneration:1,readyReplicas:3,replicas:3,updateRevision:db-*,updatedReplicas:3}
  statuses:
  - 0/0/0/0
  - 3/3/0/0
  - 3/3/1/1
  - 3/3/2/2
  - 3/3/3/3
- end:
  - controllerrevisions labels={app:web,controller.kubernetes.io/hash:*} revision=1
  - controllerrevisions labels={app:web,controller.kubernetes.io/hash:*} revision=2
  - pods generateName=db- hostname=db-1 image=i:1 phase=Running
  - pods generateName=db- hostname=db-2 image=i:1 phase=Running
  - pods generateName=db- hostname=db-3 image=i:2 phase=Running
  - statefulsets status={availableReplicas:3,collisionCount:0,currentReplicas:2,currentRevision:db-*,observedGeneration:2,readyReplicas:3,replicas:3,updateRevision:db-*,updatedReplicas:1}
  statuses:
  - 3/3/3/3
  - 3/0/3/3
  - 3/0/2/2
  - 2/0/2/2
  - 3/1/2/2
  - 3/1/3/3
- end:
  - controllerrevisions labels={app:web,controller.kubernetes.io/hash:*} revision=1
  - controllerrevisions labels={app:web,controller.kubernetes.io/hash:*} revision=2
  - pods generateName=db- hostname=db-1 image=i:2 phase=Running
  - pods generateName=db- hostname=db-2 image=i:2 phase=Running
  - pods generateName=db- hostname=db-3 image=i:2 phase=Running
  - statefulsets status={availableReplicas:3,collisionCount:0,currentReplicas:3,currentRevision:db-*,observedGeneration:3,readyReplicas:3,replicas:3,updateRevision:db-*,updatedReplicas:3}
  statuses:
  - 3/1/3/3
  - 3/1/2/2
  - 2/1/2/2
  - 3/2/2/2
  - 3/2/3/3
  - 3/2/2/2
  - 2/2/2/2
  - 3/3/2/2
  - 3/3/3/3
statefulset-rolls:
- end:
  - controllerrevisions labels={app:web,controller.kubernetes.io/hash:*} revision=1
  - pods generateName=db- hostname=db-0 subdomain=peers image=i:1 phase=Running
  - pods generateName=db- hostname=db-1 subdomain=peers image=i:1 phase=Running
  - pods generateName=db- hostname=db-2 subdomain=peers image=i:1 phase=Running
  - statefulsets status={availableReplicas:3,collisionCount:0,currentReplicas:3,currentRevision:db-*,observedGeneration:1,readyReplicas:3,replicas:3,updateRevision:db-*,updatedReplicas:3}
  statuses:
  - 0/0/0/0
  - 1/1/0/0
  - 1/1/1/1
  - 2/2/1/1
  - 2/2/2/2
  - 3/3/2/2
  - 3/3/3/3
- end:
  - controllerrevisions labels={app:web,controller.kubernetes.io/hash:*} revision=1
  - controllerrevisions labels={app:web,controller.kubernetes.io/hash:*} revision=2
  - pods generateName=db- hostname=db-0 subdomain=peers image=i:2 phase=Running
  - pods generateName=db- hostname=db-1 subdomain=peers image=i:2 phase=Running
  - pods generateName=db- hostname=db-2 subdomain=peers image=i:2 phase=Running
  - statefulsets status={availableReplicas:3,collisionCount:0,currentReplicas:3,currentRevision:db-*,observedGeneration:2,readyReplicas:3,replicas:3,updateRevision:db-*,updatedReplicas:3}
  statuses:
  - 3/3/3/3
  - 3/0/3/3
  - 3/0/2/2
  - 2/0/2/2
  - 3/1/2/2
  - 3/1/3/3
  - 3/1/2/2
  - 2/1/2/2
  - 3/2/2/2
  - 3/2/3/3
  - 3/2/2/2
  - 2/2/2/2
  - 3/3/2/2
  - 3/3/3/3
- end:
  - controllerrevisions labels={app:web,controller.kubernetes.io/hash:*} revision=2
  - controllerrevisions labels={app:web,controller.kubernetes.io/hash:*} revision=3
  - pods generateName=db- hostname=db-0 subdomain=peers image=i:1 phase=Running
  - pods generateName=db- hostname=db-1 subdomain=peers image=i:1 phase=Running
  - pods generateName=db- hostname=db-2 subdomain=peers image=i:1 phase=Running
  - statefulsets status={availableReplicas:3,collisionCount:0,currentReplicas:3,currentRevision:db-*,observedGeneration:3,readyReplicas:3,replicas:3,updateRevision:db-*,updatedReplicas:3}
  statuses:
  - 3/3/3/3
  - 3/0/3/3
  - 3/0/2/2
  - 2/0/2/2
  - 3/1/2/2
  - 3/1/3/3
  - 3/1/2/2
  - 2/1/2/2
  - 3/2/2/2
  - 3/2/3/3
  - 3/2/2/2
  - 2/2/2/2
  - 3/3/2/2
  - 3/3/3/3
- end:
  - controllerrevisions labels={app:web,controller.kubernetes.io/hash:*} revision=2
  - controllerrevisions labels={app:web,controller.kubernetes.io/hash:*} revision=3
  - statefulsets status={availableReplicas:0,collisionCount:0,currentRevision:db-*,observedGeneration:4,replicas:0,updateRevision:db-*}
  statuses:
  - 3/3/3/3
  - 3/2/3/3
  - 3/2/2/2
  - 2/2/2/2
  - 2/1/2/2
  - 2/1/1/1
  - 1/1/1/1
  - 1/0/1/1
  - 1/0/0/0
  - 0/0/0/0
