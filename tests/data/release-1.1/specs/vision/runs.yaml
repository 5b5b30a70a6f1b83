kind: Template
name: vision
cluster: east
namespace: vision
owner: vision-oncall
image: example.com/trainer:1.0
---
kind: Workload
name: train
extends: vision
accelerator: V5P-32
priority: high
command: python3 train.py
code: {repo: "https://git.example.com/ml/models.git", commit: 0123456789abcdef0123456789abcdef01234567}
stallAfter: 30m
watchdog: Yes
init:
  download: {image: "example.com/prepare:1.0", imagePullPolicy: always}
---
kind: Workload
name: rl
paused: true
extends: vision
command: python3 rl.py
env: {TRAINER: "${{ roles.trainer.host }}"}
roles:
  trainer: {accelerator: V5P-32}
  sampler: {accelerator: v5e-4, pool: spot, hostNetwork: No}
endsWith: trainer
---
kind: Workload
name: embed
extends: vision
accelerator: v5e-4
pool: [reserved, spot]
command: python3 embed.py
tasks: {count: 20, parallel: 2}
---
kind: Workload
name: tune
extends: vision
command: python3 tune.py --steps=200
args: {--lr: "${{ sweep.lr }}"}
sweep: {lr: {a: 1e-4, b: 3e-4}}
combinations:
  a: {asRan: true}
  b: {revision: 2}
---
kind: Workload
name: nightly
extends: vision
command: python3 report.py
schedule: "0 2 * * *"
---
kind: Workload
name: evaluate
extends: vision
command: python3 evaluate.py
args: {--model: "${{ vars.model }}"}
---
kind: Server
name: chat
extends: vision
after: evaluate
args: {--model: "${{ vars.model }}"}
ports: {http: 8000}
ready: {}
