format: 1
requires: ">=1.1"
vars: {model: "gs://example-models/chat/2"}
sync: {repo: https://git.example.com/ml/platform.git, render: ci}
