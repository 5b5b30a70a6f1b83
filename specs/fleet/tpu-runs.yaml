kind: Template
name: fleet-maxtext
cluster: fleet-tpu
image: ${{ vars.images }}/gen-maxtext:1.0-tpu
command: python3 -m maxtext.trainers.pre_train.train
args:
  run_name: ${{ run }}
  dataset_type: synthetic
  base_output_directory: /tmp/out
  steps: 1000
---
kind: Workload
name: reserved-pretrain
description: Two tpu7x slices, with the data and the checkpoints mounted from buckets.
extends: fleet-maxtext
namespace: pretraining
serviceAccount: trainer
accelerator: tpu7x-32
slices: 2
priority: high
mounts:
  /corpus: {bucket: example-project-corpus, preset: dataset, readOnly: true}
  /checkpoints: {bucket: example-project-checkpoints, preset: checkpoints, cache: {size: 100Gi}}
fuseResources: {cpu: 4, memory: 120Gi}
args:
  dataset_type: grain
  grain_train_files: /corpus/*.array_record
  base_output_directory: /checkpoints
---
kind: Workload
name: spot-pathways
description: One client drives three spot slices, and goes on while one of them is away.
extends: fleet-maxtext
namespace: pretraining
serviceAccount: trainer
accelerator: v6e-16
slices: 3
resources: {cpu: 16, memory: 64Gi}
pathways: {scratch: gs://example-project-checkpoints/pathways, elasticSlices: 1}
args:
  base_output_directory: gs://example-project-checkpoints
  enable_single_controller: true
  elastic_enabled: true
---
kind: Workload
name: borrowed-ablation
description: Runs on the other team's idle quota, until a run of higher priority wants it back.
extends: fleet-maxtext
namespace: research
accelerator: tpu7x-32
priority: low
args: {enable_checkpointing: false}
---
kind: Workload
name: flex-ablation
description: Waits in Kueue until GKE has the whole slice, and asks for it for little more than six hours.
extends: fleet-maxtext
namespace: research
accelerator: v5p-16
timeout: 6h
args: {enable_checkpointing: false}
