"""Every finding code, with what it means. The finding reference in the docs is made from this table."""

from typing import NamedTuple


class FindingCode(NamedTuple):
    severity: str
    meaning: str  # a summary, and then a line for each paragraph of detail
    ignorable: bool


def error(meaning: str, *, ignorable: bool = False) -> FindingCode:
    """Only an error that rests on a guess about the user's program or text may be ignored."""
    return FindingCode("error", meaning, ignorable)


def warning(meaning: str) -> FindingCode:
    return FindingCode("warning", meaning, True)


CODES = {
    # Files
    "encoding": error("The file cannot be read, or is not plain text in UTF-8, UTF-16 or UTF-32."),
    "syntax": error("The file is not valid YAML, or uses a tag or a key that is not text."),
    "character": error("A tab, typographic quote, no-break space or control character is where it does harm."),
    "merge-conflict": error("The file still holds Git's conflict markers."),
    "duplicate-key": error("A map has the same key twice."),
    "unread-file": warning("A file or folder has a name like a.yaml.txt or Specs, and so is not read."),
    "limit": error("The input exceeds a limit on file size, nesting, alias expansion, runs or rendered size."),
    "outside-root": error("A link or a path leads out of the folder that holds gen.yaml."),
    "format": error("gen.yaml or runs.yaml has a format that this release does not read."),
    "requires": error("This release of gen is not one that `requires` in gen.yaml allows."),
    "secret": error("A token, key or password is typed into a spec, gen.yaml or a mounted file.", ignorable=True),
    # Fields
    "kind": error("The document is not one of the kinds of spec; often a pasted Kubernetes manifest."),
    "unknown-field": error("The spec has a field that its kind does not have."),
    "missing-field": error("A required field is not set."),
    "value": error("A value has the wrong form, or is out of range."),
    "conflict": error("Two fields exclude each other, or a field means nothing for this accelerator."),
    "name": error("Kubernetes, a controller or Google Cloud would refuse this name, or one that is derived from it."),
    "name-room": warning("The run's name fits, but leaves no room for the -r2 of a rerun."),
    "label": error("A label or annotation breaks the rules of Kubernetes, or is one that gen sets itself."),
    "quantity": error("A quantity is malformed (3GB) or surely not meant (300m of memory)."),
    "shell-syntax": error("A command string uses shell syntax, but no shell reads it."),
    "placeholder": error("A placeholder from gen import is not filled in yet."),
    "null": warning("A null removes an inherited key, but this key is not inherited."),
    # References
    "lookup": error("A ${{ ... }} names nothing that can be looked up there."),
    "reference": error("The spec names a cluster, queue, template or other thing that is not declared."),
    "cycle": error("Templates, variables or `after` lists refer to each other in a circle."),
    "duplicate": error("Two specs have the same name, or would give the same object."),
    "placement": error("No cluster or pool fits the spec, or several do and nothing chooses."),
    "sweep": error("A sweep has values that give the same name, or a key that nothing looks up."),
    # Shape
    "accelerator": error("The accelerator, size or topology does not exist."),
    "machine": error("The machine type does not exist, or cannot carry the accelerator."),
    "capacity": error("The spec asks for more than its pool or its queue's quota can ever give."),
    # Mesh
    "mesh-size": error(
        "The ICI axes do not multiply to a slice's devices, or the DCN axes to the slices.\n"
        "gen knows the defaults in MaxText's base.yml, post_train/sft.yml, post_train/dpo.yml and "
        "inference/inference_jetstream.yml, and in the configs that MaxDiffusion ships. They are unknown with a "
        "config of your own, one that the script edits, an unknown axis, or an M_ICI_* or M_DCN_* variable. Then "
        "only a product that does not divide the devices or slices is reported.\n"
        "Sizes are not checked where the mesh is replaced or meant for other devices: MaxText's RL trainer, "
        "train_compile, compile_topology, custom_mesh_and_rule, mesh_axes, subslice_shape, use_lineage, "
        "hardware=cpu, a num_slices that is not the run's, and disaggregated serving.",
        ignorable=True,
    ),
    "mesh-fill": error("Two ICI axes, or two DCN axes, are -1; the config's defaults count.", ignorable=True),
    "mesh-layout": error(
        "The product is right, but JAX cannot lay the axes onto the slice's chips.\n"
        "Each mesh axis gets whole physical axes, and the two devices of a tpu7x chip are one such axis. A v5e or "
        "v6e slice of up to 8 devices, and a tpu7x slice of up to 32, takes any mesh. "
        "`allow_split_physical_axes=true` lifts the rule. So does `custom_mesh` across several slices; on one "
        "slice, MaxText 0.2.5 uses it only together with that setting.",
        ignorable=True,
    ),
    "mesh-axis": error("A key is a likely misspelling of a mesh axis.", ignorable=True),
    "mesh-unused": warning(
        "A mesh setting has no effect on one slice.\n"
        "MaxDiffusion ignores a DCN axis above 1 there, while MaxText refuses it, which is an error."
    ),
    "batch-size": warning("The global batch is not whole, so the trainer rounds it down."),
    "not-sold": warning("As far as the catalog knows, Google does not sell this machine, or not as this capacity."),
    "quota": warning("Quotas add up to more than the pool has for runs, admit no slice, or have nobody to lend to."),
    "no-reclaim": warning("A Queue lends to its cohort, and cannot take its quota back from every borrower."),
    "no-queue": warning(
        "A run takes a pool that Queues share without queueing, because its namespace has no Queue.\n"
        "Say `queue: none` if that is meant, or let the Queues that hold the pool ignore this code."
    ),
    "external-queue": warning("An external Queue may not cover what a run requests, or has a field with no effect."),
    "default-queue": error(
        "A LocalQueue called default would capture a Server, or a run with `queue: none`.", ignorable=True
    ),
    "pool-switch": warning(
        "A JobSet that lists pools can be evicted, and JobSet 0.12 cannot resume it on another.\n"
        "Its pods keep the labels of both pools, and stay pending (kubernetes-sigs/jobset#1294). Deleting its "
        "Jobs fixes that, and counts as no restart. Runs of one pod, and lists of reservations, are not affected."
    ),
    "flex-start": warning("A run outlasts its flex-start nodes, or requests them in a way that GKE may not fulfil."),
    "multislice": warning("A run has several single-host TPU slices, which GKE's Multislice does not join."),
    "slow-network": warning("A run on several A3 or A4 nodes does not use their fast network."),
    "pathways": error("MaxText runs under Pathways without enable_single_controller.", ignorable=True),
    "fuse-option": warning("Cloud Storage FUSE ignores an option or attribute, or lacks one that checkpoints need."),
    "fuse-cache": warning("A bucket's file cache can outgrow its volume, or is not on the medium that it names."),
    # Programs
    "setting": error(
        "The program refuses an argument. A warning where it ignores one, or its version is unknown.\n"
        "MaxText's training, SFT, DPO, train_compile, decode and MaxEngine: the module; keys, types, ranges and "
        "choices; M_* variables; a key that the model's file sets too; the validator's rules across keys; "
        "remat_policy and attention; KV heads against the tensor axes; the batch against the mesh. Its RL, "
        "distillation and conversion: the module and keys.\n"
        "MaxDiffusion: the module, keys and types, and in any version a batch that rounds down to 0. gen-server: "
        "MaxText's checks, load_parameters_path, features that it lacks, a prefill as long as the target length, "
        "and the keys of unscan.\n"
        "vLLM: flags by name, number of values, type and choices; a tensor size that cannot split the heads; "
        "bfloat16 on a T4 or V100; a --max-model-len above the model's; a --gpu-memory-utilization above 1.\n"
        "Warnings for MaxText: a dataset that dataset_type=synthetic ignores; offload without "
        "remat_policy=custom; a schedule that ends before the default steps; checkpoints without "
        "base_output_directory; M_MODEL_NAME. Under Pathways: elasticSlices without elastic_enabled, and "
        "LIBTPU_INIT_ARGS, which reaches only the client. For vLLM: a gated model without HF_TOKEN; "
        "--config=FILE, which it ignores; a public Server whose only guard is its API key, which leaves routes "
        "outside /v1 open.",
        ignorable=True,
    ),
    "memory": error(
        "The model cannot fit in the device's memory. A warning where only the estimate says so.\n"
        "Training gets an error if the device cannot hold the weights, the optimizer's state, and with scanned "
        "layers their saved inputs and 16-bit gradients. In an unknown version, only the weights count, at 16 "
        "bits and spread over all devices. The estimate adds what the remat policy saves, the logits, and one "
        "layer's weights and activations. A hint offers only changes that leave 10% free.\n"
        "A Server gets an error if a lower bound of its need exceeds the device's nominal memory. vLLM needs its "
        "share of the weights, the cache of one request of --max-model-len, and 1.5 GiB more on GPUs, within "
        "--gpu-memory-utilization. gen-server and JetStream need their share of the weights and the cache of all "
        "slots at max_target_length, within the TPU or 75% of a GPU. Vision towers, LoRA adapters and draft "
        "models are not counted.",
        ignorable=True,
    ),
    "duration": warning(
        "Even at the fastest estimate, the run's steps take longer than its `timeout` allows.\n"
        "With checkpoints, the time of all tries counts."
    ),
    "checkpoint-period": warning("A sudden failure would lose more than four hours of training."),
    "missing-package": warning("A setting needs a Python package that the image gen-maxtext lacks."),
    "lost-output": warning("MaxText would save its checkpoints in the container, and not in a bucket or on a mount."),
    # Servers
    "port": error("A port's name or number is used twice in one pod, or the Server lacks a port that it needs."),
    "autoscale": error("The autoscaler could not read a metric, or could never reach its target."),
    "max-replicas": warning("The autoscaler may ask for more replicas than the pool can hold."),
    "crowded-pool": warning("The Servers of a pool need more accelerators than it has, or leave a run too few."),
    "canary": warning("A canary lacks its Server's components, or gets requests before it can be ready."),
    "metric": warning(
        "Nothing scrapes a metric of `autoscale`, or the engine does not export it.\n"
        "From vLLM 0.11 on, vllm:gpu_cache_usage_perc is called vllm:kv_cache_usage_perc."
    ),
    "engine": error("The engine could not serve with these arguments or ports.", ignorable=True),
    "engine-image": warning("By its name, the engine's image is built for another kind of accelerator."),
    "workers": warning("The pods of a multi-host replica are unlikely to find each other, or `worker` has no effect."),
    "disk": warning("Scratch space, or a model that vLLM downloads, is larger than the disk or limit that holds it."),
    # Cloud resources
    "immutable": warning(
        "The edit changes a field of a cluster, pool or bucket that cannot change after creation.\n"
        "These are a pool's machine, GPUs, driver, sharing, disk and kind of capacity, a cluster's network, and a "
        "bucket's location. The first `fastNetwork` pool counts too, since a cluster needs multi-networking from "
        "the start. So does going from `{min, max}` to a number: the autoscaler stays on until you run the hint's "
        "command. This is checked with `provision: true`; without it, gen plan lists the edits of pools."
    ),
    "shared-bucket": warning("Two Clusters declare one bucket, in different ways."),
    "zones": warning("A regional cluster's pool names no zones, or an edit moves a pool's live nodes."),
    "gcloud-only": warning(
        "Config Connector cannot make something that the Cluster needs; `gen infra --rest` can.\n"
        "Make a tpu7x workload policy first, since its pool waits for it. Make a `flexStart` pool, or a "
        "`fastNetwork` pool and its networks, once the cluster is there. Make a `hierarchical` bucket at any "
        "time; roles on it wait for it."
    ),
    # Pods
    "mutable-image": warning("The image has no tag, or one that moves, like latest; a restart may run other code."),
    "no-bash": warning("The spec has a script, and an image that seldom has Bash (Alpine, BusyBox, distroless)."),
    "unused-args": warning('The spec has args, and a script that never passes them on with "$@".'),
    "unexpanded": warning("An argument or variable holds $NAME, but no shell reads it."),
    "typography": warning("A dash, quote or space from a word processor is in a command, script or argument."),
    "script-lines": warning("YAML joins the lines of a script, or a space follows the backslash that should join two."),
    "script-syntax": warning("Bash would refuse the script, or its first line names another interpreter."),
    "one-word": warning("One item of command or args holds several words, as in `[python train.py]`."),
    "not-a-lookup": warning("Text like ${vars.NAME} or {{ vars.NAME }} is passed on as it is, not looked up."),
    "same-rank": warning("env sets a variable that must differ from pod to pod, like GEN_RANK."),
    "silent-pods": warning("`stallAfter` watches every pod, and the trainer logs its steps in only one."),
    "spot-checkpoints": warning("The run is on spot VMs, and its arguments turn checkpoints off."),
    "no-identity": warning("The pod uses a bucket, and its service account has no Google identity."),
    "host-network": warning("hostNetwork bypasses the Workload Identity of the pod's service account."),
    "roles-not-granted": warning("An account lists roles, but only a Cluster with provision: true grants them."),
    "files": error("The folder of a `{files}` mount is missing, empty or unreadable."),
    "pod-patch": error("The podPatch cannot be merged, or undoes something that the run depends on."),
    "schema": error("A rendered object breaks the JSON Schema of its kind; most often a typo in podPatch."),
    "kustomize": error("Kustomize cannot build a Server's folder with its `kustomize` additions.", ignorable=True),
    "volume": error(
        "The pods cannot mount this volume: a disk on several nodes, or a bucket without the FUSE sidecar."
    ),
    "claim": warning("A claim is in another namespace, or may not be mountable by all pods at once."),
    "volume-owner": warning("A container that is not root mounts a bucket that only root can write to."),
    "never-ends": warning("A podPatch adds a container to a run, which then cannot end until that container exits."),
    "prunable": warning(
        "A hand-written Namespace or volume lacks the annotations that keep an applier from pruning it."
    ),
    "sync-path": warning("`sync.path` is not where gen.yaml is in Git, so the applier would not find rendered/."),
    "sync-change": warning(
        "`sync` is gone, or names another tool, branch, repository or path than the applier uses.\n"
        "The former branch stays the base until the new one contains the edit. Merge the edit alone, and nothing "
        "else until these steps are done.\n"
        "For `branch`: push the old branch to the new one, apply rendered/*/sync/, delete the workflows, which "
        "name the branch, and run `gen init`. For `repo`: push the branch to the new repository, apply "
        "rendered/*/sync/, and add the new remote in each clone. For `path`: move the files with `git mv`, and "
        "apply rendered/*/sync/; until then the applier fails, and prunes nothing.\n"
        "For `tool`, or a Cluster's `sync`: delete the old Applications or RootSync with kubectl, and apply "
        "rendered/*/sync/. Never use `argocd app delete`, which would end every run.\n"
        "Without `sync`: delete the Applications or RootSyncs. The former branch stays the base, and `--base "
        "none` unfreezes its runs."
    ),
    "many-runs": warning("A cluster lists so many runs that its applier slows down."),
    "stale": error(
        "A file in rendered/ is not what the specs give.\n"
        "`gen render` undoes hand edits. But one that has reached a launched run's folder on the sync branch has "
        "been applied, so gen keeps it. Take it back with a `git revert` that is merged past the check, or "
        "replace it with `gen rerun`. Files that were deleted from a listed run's folder come back from the "
        "history. A run whose line was deleted or commented out counts as archived."
    ),
    # Teams
    "policy": error("The spec breaks a rule of a Team, or is in a team's folder where it may not be."),
    "team": warning("A Team names a folder or namespace that does not exist, or nobody reviews changes to its rules."),
    # What gen import has to say
    "import-dropped": warning("Something in the imported file is not in the specs."),
    "import-changed": warning("Something is in the imported specs, but will not behave quite as before."),
    "import-assumed": warning("The imported file leaves something open, and the specs settle it."),
    "import-needs": warning("The imported specs depend on something that has to be provided."),
    # The life of a run
    "frozen": error("The spec of a launched run has changed, and its revision has not."),
    "revision": error(
        "A revision has fallen, or a name that has run before comes back without a higher one.\n"
        "gen goes by the tip of the sync branch. A push that takes away both a run's line and its folder, such as "
        "an unchecked revert of its launch, frees the name."
    ),
    "behind-base": error(
        "The branch changes a run that has changed on the sync branch, or must merge to render.\n"
        "`gen check` and `gen plan` judge a branch as it would be after its merge, uncommitted files included. "
        "After a conflict outside rendered/, in a shallow clone, or with Git older than 2.38, they take the files "
        "as they are, as `gen render` always does."
    ),
    "in-use": error("The change removes the spec of a listed run, or something that the run uses."),
    "stopped-by-hand": error(
        "A Server or scheduled run is commented out on the sync branch, and its spec would list it again."
    ),
    "record-lost": error("runs.yaml lacks or alters an entry that the sync branch has."),
    "after-blocked": error("The spec waits for a run that was archived or removed without succeeding."),
    "after-failed": warning("The spec waits for a run that failed; it stays waiting until a rerun succeeds."),
    "after-inputs": warning("A Server waits, since the run in its `after` has not run with the same variables."),
    "leaves-cluster": warning("A Server with `every: true` leaves a cluster, because no pool there fits it any more."),
    "unknown-record": warning("A new entry of runs.yaml names a run, cluster or revision that does not exist."),
    "shared-output": warning(
        "Two runs, or two revisions of one, would write to the same path at the same time.\n"
        "Runs are compared by the gs:// folder and run_name that they give MaxText or MaxDiffusion, unless `after` "
        "orders them. Revisions are compared by gen plan, since an applier may start the new one before it prunes "
        "the old. There, output paths are recognized by the names of arguments and variables, such as "
        "base_output_directory, --output-dir or CHECKPOINT_DIR."
    ),
    # What only gen plan can tell
    "to-autoscale": warning("A live Server goes from fixed replicas to autoscaling, and falls to one for a moment."),
    "to-public": warning("A Server becomes reachable from the internet, or from more of it, or joins a Gateway."),
}
