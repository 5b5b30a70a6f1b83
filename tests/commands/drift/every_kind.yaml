# An object of each kind that gen renders, spelled so that the server has much to default, drop and reformat.
# The tests put a name of their own for NAME, and add the cluster label.
apiVersion: v1
kind: Namespace
metadata: {name: NAME}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: trainer
  namespace: NAME
  annotations: {iam.gke.io/gcp-service-account: trainer@example.iam.gserviceaccount.com}
automountServiceAccountToken: false
---
apiVersion: v1
kind: ConfigMap
metadata: {name: files, namespace: NAME}
data: {train.py: "print(1)\n", empty: "", limits: 1000m}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: NAME}
spec:
  accessModes: [ReadWriteMany]
  capacity: {storage: 1024Gi}
  storageClassName: ""
  mountOptions: [implicit-dirs]
  claimRef: {namespace: NAME, name: data}
  csi: {driver: gcsfuse.csi.storage.gke.io, volumeHandle: data, readOnly: false, volumeAttributes: {}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: NAME}
spec:
  accessModes: [ReadWriteMany]
  storageClassName: ""
  volumeName: NAME
  resources: {requests: {storage: 1024Gi}}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: NAME}
value: 0
globalDefault: false
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: WorkloadPriorityClass
metadata: {name: NAME}
value: 500
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: NAME}
spec:
  nodeLabels: {cloud.google.com/gke-nodepool: big}
  nodeTaints: [{key: gen.dev/pool, value: big, effect: NoSchedule}]
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ProvisioningRequestConfig
metadata: {name: NAME}
spec: {provisioningClassName: queued-provisioning.gke.io, managedResources: [google.com/tpu]}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: AdmissionCheck
metadata: {name: NAME}
spec:
  controllerName: kueue.x-k8s.io/provisioning-request
  parameters: {apiGroup: kueue.x-k8s.io, kind: ProvisioningRequestConfig, name: NAME}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: NAME}
spec:
  namespaceSelector: {}
  preemption: {withinClusterQueue: LowerPriority}
  resourceGroups:
    - coveredResources: [cpu, google.com/tpu]
      flavors:
        - {name: reserved, resources: [{name: cpu, nominalQuota: 2000m}, {name: google.com/tpu, nominalQuota: 32}]}
        - {name: spot, resources: [{name: cpu, nominalQuota: "2"}, {name: google.com/tpu, nominalQuota: 0}]}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: queue, namespace: NAME}
spec: {clusterQueue: NAME}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: networks, namespace: NAME}
spec:
  spec:
    devices: {requests: [{name: rdma, exactly: {deviceClassName: mrdma.google.com}}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: convert, namespace: NAME, labels: {kueue.x-k8s.io/queue-name: queue}}
spec:
  backoffLimit: 0
  podFailurePolicy:
    rules:
      - {action: Ignore, onPodConditions: [{type: DisruptionTarget}]}
      - {action: FailJob, onExitCodes: {operator: NotIn, values: [42]}}
  template:
    metadata: {labels: {app: convert}}
    spec:
      restartPolicy: Never
      serviceAccountName: trainer
      hostNetwork: false
      nodeSelector: {cloud.google.com/gke-nodepool: big}
      tolerations: [{key: gen.dev/pool, value: big, effect: NoSchedule}]
      containers:
        - name: main
          image: example.com/train:1
          args: [steps=10]
          env:
            - {name: EMPTY, value: ""}
            - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: TOKEN, valueFrom: {secretKeyRef: {name: hf, key: token}}}
          ports: [{containerPort: 8471}]
          resources: {limits: {cpu: 1000m, memory: 0.1Gi, ephemeral-storage: 1.5Gi, google.com/tpu: 4}}
          volumeMounts: [{name: shm, mountPath: /dev/shm, readOnly: false}, {name: files, mountPath: /app}]
      volumes:
        - {name: shm, emptyDir: {medium: Memory, sizeLimit: 1024Mi}}
        - {name: scratch, emptyDir: {}}
        - {name: files, configMap: {name: files}}
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata: {name: train, namespace: NAME, labels: {kueue.x-k8s.io/queue-name: queue}}
spec:
  failurePolicy: {maxRestarts: 0}
  replicatedJobs:
    - name: slice
      replicas: 2
      template:
        spec:
          backoffLimit: 0
          parallelism: 4
          completions: 4
          template:
            spec:
              nodeSelector: {cloud.google.com/gke-nodepool: big}
              containers:
                - {name: main, image: example.com/train:1, ports: [{containerPort: 8471}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: fixed, namespace: NAME}
spec:
  replicas: 2
  selector: {matchLabels: {app: fixed}}
  template:
    metadata: {labels: {app: fixed}}
    spec:
      nodeSelector: {cloud.google.com/gke-nodepool: big}
      tolerations: [{key: gen.dev/pool, value: big, effect: NoSchedule}]
      containers:
        - name: main
          image: example.com/serve:1
          args: [--port=8000]
          env: [{name: A, value: 1000m}, {name: B, value: b}]
          resources: {limits: {cpu: 0.5, memory: 1Gi}}
          securityContext: {allowPrivilegeEscalation: false}
          readinessProbe: {httpGet: {port: 8000}, initialDelaySeconds: 0}
        - {name: http, image: example.com/http}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: scaled, namespace: NAME}
spec:
  selector: {matchLabels: {app: scaled}}
  template:
    metadata: {labels: {app: scaled}}
    spec: {containers: [{name: main, image: example.com/serve:1}]}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: scaled, namespace: NAME}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: scaled}
  maxReplicas: 4
  metrics: [{type: Pods, pods: {metric: {name: slots}, target: {type: AverageValue, averageValue: "0.8"}}}]
  behavior: {scaleDown: {stabilizationWindowSeconds: 600}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: driver, namespace: NAME}
spec:
  selector: {matchLabels: {app: driver}}
  template:
    metadata: {labels: {app: driver}}
    spec:
      nodeSelector: {cloud.google.com/gke-nodepool: big}
      containers: [{name: main, image: example.com/driver:1}]
      volumes: [{name: root, hostPath: {path: /}}]
---
apiVersion: leaderworkerset.x-k8s.io/v1
kind: LeaderWorkerSet
metadata: {name: large, namespace: NAME}
spec:
  leaderWorkerTemplate:
    size: 4
    workerTemplate: {spec: {containers: [{name: main, image: example.com/serve:1, ports: [{containerPort: 8000}]}]}}
---
apiVersion: v1
kind: Service
metadata: {name: fixed, namespace: NAME}
spec:
  type: LoadBalancer
  selector: {app: fixed}
  ports: [{name: http, port: 8000}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: fixed, namespace: NAME}
spec: {maxUnavailable: 1, selector: {matchLabels: {app: fixed}}}
---
apiVersion: monitoring.googleapis.com/v1
kind: PodMonitoring
metadata: {name: fixed, namespace: NAME}
spec:
  selector: {matchLabels: {app: fixed}}
  endpoints: [{port: 9100, interval: 15s}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: front, namespace: NAME}
spec:
  gatewayClassName: gke-l7-rilb
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: fixed, namespace: NAME}
spec:
  parentRefs: [{name: front}]
  rules: [{backendRefs: [{name: fixed, port: 8000}]}]
