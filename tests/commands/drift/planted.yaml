# Edits to the objects of every_kind.yaml. `edit` is a JSON pointer and a value, or no value to remove the field.
# `found` is what drift must say: the change, the path, the value in Git and the live value.
image:
  object: Deployment/fixed
  edit: [/spec/template/spec/containers/0/image, 'b:2']
  found: [changed, 'spec.template.spec.containers[name=main].image', 'example.com/serve:1', 'b:2']
replicas:
  object: Deployment/fixed
  edit: [/spec/replicas, 0]
  found: [changed, spec.replicas, 2, 0]
argument:
  object: Deployment/fixed
  edit: [/spec/template/spec/containers/0/args/-, -v]
  found: [changed, 'spec.template.spec.containers[name=main].args', [--port=8000], [--port=8000, -v]]
text like a quantity:
  object: Deployment/fixed
  edit: [/spec/template/spec/containers/0/env/0/value, '1']
  found: [changed, 'spec.template.spec.containers[name=main].env[name=A].value', 1000m, '1']
added variable:
  object: Deployment/fixed
  edit: [/spec/template/spec/containers/0/env/0, {name: C}]
  found: [added, 'spec.template.spec.containers[name=main].env[name=C]', null, {name: C}]
removed variable:
  object: Deployment/fixed
  edit: [/spec/template/spec/containers/0/env/1]
  found: [removed, 'spec.template.spec.containers[name=main].env[name=B]', {name: B, value: b}, null]
limit:
  object: Deployment/fixed
  edit: [/spec/template/spec/containers/0/resources/limits/memory, 1G]
  found: [changed, 'spec.template.spec.containers[name=main].resources.limits.memory', 1Gi, 1G]
removed limit:
  object: Deployment/fixed
  edit: [/spec/template/spec/containers/0/resources/limits/cpu]
  found: [removed, 'spec.template.spec.containers[name=main].resources.limits.cpu', 0.5, null]
removed sidecar:
  object: Deployment/fixed
  edit: [/spec/template/spec/containers/1]
  found: [removed, 'spec.template.spec.containers[name=http]', {name: http, image: example.com/http}, null]
host network:
  object: Deployment/fixed
  edit: [/spec/template/spec/hostNetwork, true]
  found: [added, spec.template.spec.hostNetwork, null, true]
privilege:
  object: Deployment/fixed
  edit: [/spec/template/spec/containers/1/securityContext, {privileged: true}]
  found: [added, 'spec.template.spec.containers[name=http].securityContext.privileged', null, true]
removed false:
  object: Deployment/fixed
  edit: [/spec/template/spec/containers/0/securityContext/allowPrivilegeEscalation]
  found: [removed, 'spec.template.spec.containers[name=main].securityContext.allowPrivilegeEscalation', false, null]
overridden default:
  object: Deployment/fixed
  edit: [/spec/template/spec/containers/0/imagePullPolicy, Never]
  found: [added, 'spec.template.spec.containers[name=main].imagePullPolicy', null, Never]
overridden zero:
  object: Deployment/fixed
  edit: [/spec/template/spec/containers/0/readinessProbe/initialDelaySeconds, 9]
  found: [changed, 'spec.template.spec.containers[name=main].readinessProbe.initialDelaySeconds', 0, 9]
node selector:
  object: Deployment/fixed
  edit: [/spec/template/spec/nodeSelector/zone, a]
  found: [added, spec.template.spec.nodeSelector.zone, null, a]
toleration:
  object: Deployment/fixed
  edit: [/spec/template/spec/tolerations/0, {key: cloud.google.com/gke-spot, operator: Exists}]
  found: [added, 'spec.template.spec.tolerations[key=cloud.google.com/gke-spot]', null, {key: cloud.google.com/gke-spot, operator: Exists}]
paused:
  object: Deployment/fixed
  edit: [/spec/paused, true]
  found: [added, spec.paused, null, true]
our label gone:
  object: Deployment/fixed
  edit: [/metadata/labels/app.kubernetes.io~1managed-by]
  found: [removed, 'metadata.labels["app.kubernetes.io/managed-by"]', gen, null]
suspended:
  object: Job/convert
  edit: [/spec/suspend, true]
  found: [added, spec.suspend, null, true]
time to live:
  object: Job/convert
  edit: [/spec/ttlSecondsAfterFinished, 0]
  found: [added, spec.ttlSecondsAfterFinished, null, 0]
retries:
  object: Job/convert
  edit: [/spec/backoffLimit]
  found: [changed, spec.backoffLimit, 0, 6]
queue:
  object: JobSet/train
  edit: [/metadata/labels/kueue.x-k8s.io~1queue-name, b]
  found: [changed, 'metadata.labels["kueue.x-k8s.io/queue-name"]', queue, b]
slices:
  object: JobSet/train
  edit: [/spec/replicatedJobs/0/replicas, 1]
  found: [changed, 'spec.replicatedJobs[name=slice].replicas', 2, 1]
quota:
  object: ClusterQueue
  edit: [/spec/resourceGroups/0/flavors/1/resources/1/nominalQuota, 8]
  found: [changed, 'spec.resourceGroups[0].flavors[name=spot].resources[name=google.com/tpu].nominalQuota', 0, 8]
held queue:
  object: ClusterQueue
  edit: [/spec/stopPolicy, Hold]
  found: [added, spec.stopPolicy, null, Hold]
closed queue:
  object: ClusterQueue
  edit: [/spec/namespaceSelector]
  found: [removed, spec.namespaceSelector, {}, null]
service selector:
  object: Service/fixed
  edit: [/spec/selector/canary, 'yes']
  found: [added, spec.selector.canary, null, 'yes']
target port:
  object: Service/fixed
  edit: [/spec/ports/0/targetPort, 9]
  found: [added, 'spec.ports[name=http].targetPort', null, 9]
autoscaler:
  object: HorizontalPodAutoscaler/scaled
  edit: [/spec/metrics/0/pods/target/averageValue, '8']
  found: [changed, 'spec.metrics[0].pods.target.averageValue', '0.8', '8']
identity:
  object: ServiceAccount/trainer
  edit: [/metadata/annotations/iam.gke.io~1gcp-service-account, b]
  found: [changed, 'metadata.annotations["iam.gke.io/gcp-service-account"]', trainer@example.iam.gserviceaccount.com, b]
empty file gone:
  object: ConfigMap/files
  edit: [/data/empty]
  found: [removed, data.empty, '', null]
namespace label:
  object: Namespace
  edit: [/metadata/labels/team, b]
  found: [added, metadata.labels.team, null, b]
reclaim policy:
  object: PersistentVolume
  edit: [/spec/persistentVolumeReclaimPolicy, Delete]
  found: [added, spec.persistentVolumeReclaimPolicy, null, Delete]
route:
  object: HTTPRoute/fixed
  edit: [/spec/rules/0/backendRefs/0/weight, 0]
  found: [added, 'spec.rules[0].backendRefs[name=fixed].weight', null, 0]
group size:
  object: LeaderWorkerSet/large
  edit: [/spec/leaderWorkerTemplate/size, 2]
  found: [changed, spec.leaderWorkerTemplate.size, 4, 2]
