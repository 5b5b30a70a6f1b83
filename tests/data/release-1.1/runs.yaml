format: 1
runs:
- {cluster: east, run: evaluate, revision: 1, outcome: succeeded}
- {cluster: east, run: tune-a, revision: 1, outcome: succeeded}
