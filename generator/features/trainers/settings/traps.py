"""Settings that MaxText accepts, and then does not use as their author expects."""

from collections.abc import Iterator

from generator.features.trainers.settings.derived import RunValues
from generator.features.trainers.settings.layers import blame
from generator.features.trainers.settings.objection import Objection
from generator.features.trainers.settings.values import UNKNOWN_VALUE

_DATASET_TYPES = {"dataset_path": "tfds", "hf_path": "hf", "hf_train_files": "hf", "grain_train_files": "grain"}
_REMAT_TENSORS = (
    "decoder_layer_input",
    "context",
    "mlpwi",
    "mlpwo",
    "query_proj",
    "key_proj",
    "value_proj",
    "out_proj",
)


def synthetic_data(values: RunValues) -> Iterator[Objection]:
    settings = values.settings
    named = next((key for key in _DATASET_TYPES if key in settings.stated and settings[key]), None)
    if named and values("dataset_type") == "synthetic":
        why = "dataset_type is synthetic" if "dataset_type" in settings.stated else "that is its default dataset_type"
        yield Objection(
            f"{settings.release.title} ignores {named} and trains on synthetic data, because {why}",
            f"Use dataset_type={_DATASET_TYPES[named]}, or remove {named}.",
            settings.stated[named],
            fatal=False,
        )


def unused_remat_tensors(values: RunValues) -> Iterator[Objection]:
    settings = values.settings
    offloaded = next((key for key in _REMAT_TENSORS if key in settings.stated and settings[key] == "offload"), None)
    if offloaded and values("remat_policy") != "custom":
        message = f"{offloaded}=offload has no effect with remat_policy={values('remat_policy')}"
        yield Objection(message, "Add remat_policy=custom.", settings.stated[offloaded], fatal=False)


def schedule_ends_early(values: RunValues) -> Iterator[Objection]:
    schedule, steps = values("learning_rate_schedule_steps"), values("steps")
    if 0 < schedule < steps and "steps" not in values.settings.stated:
        yield Objection(
            f"the learning rate is 0 after step {schedule}, but the run goes on to the default of {steps} steps",
            "Set steps, or steps=-1 to end with the schedule.",
            blame(values.settings, "learning_rate_schedule_steps"),
            fatal=False,
        )


def lost_output(values: RunValues) -> Iterator[Objection]:
    settings = values.settings
    is_unset = "base_output_directory" not in settings.stated and settings.get("base_output_directory") is UNKNOWN_VALUE
    if is_unset and settings.complete and values("enable_checkpointing"):
        yield Objection(
            "without base_output_directory, MaxText saves checkpoints in the container, and they are lost with it",
            "Set base_output_directory to a bucket or a mounted folder, or add enable_checkpointing=false.",
            None,
            fatal=False,
        )
