kind: Cluster
name: east
project: example-project
location: us-east5-b
namespaces:
  vision: {serviceAccounts: {default: {google: vision@example-project.iam.gserviceaccount.com}}}
pools:
  cpu: {machineType: e2-standard-16, nodes: 4}
  reserved: {accelerator: v5e-4, slices: 4, reservation: example}
  spot: {accelerator: v5e-4, slices: 4, spot: true}
  big: {accelerator: v5p-32, slices: 2, price: 3.10}
---
kind: Queue
name: main
cluster: east
namespaces: [vision]
---
kind: Team
name: vision
folders: [specs/vision]
namespaces: [vision]
maxPriority: high
