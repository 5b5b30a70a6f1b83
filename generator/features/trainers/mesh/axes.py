"""The names of mesh settings, and near misses of them."""

from functools import lru_cache

from generator.features.trainers.mesh.programs import KNOWN_AXES

NETWORKS = ("ici", "dcn")


def key(network: str, axis: str) -> str:
    return f"{network}_{axis}_parallelism"


KEYS = tuple(key(network, axis) for network in NETWORKS for axis in KNOWN_AXES)


def axis_of(name: str, network: str) -> str | None:
    """`fsdp` for `ici_fsdp_parallelism`; also an axis that we do not know."""
    axis = name.removeprefix(f"{network}_").removesuffix("_parallelism")
    return axis if name == key(network, axis) else None


@lru_cache(maxsize=1024)
def meant(name: str) -> str | None:
    """The known key of which this name is a typo. A name further off may be a new axis."""
    plain = name.lower().replace("-", "_")
    if name in KEYS or not (plain.startswith(NETWORKS) or "paral" in plain or plain.endswith("ism")):
        return None
    for known in KEYS:
        if plain in (known, known.removesuffix("_parallelism"), known.removesuffix("ism")):
            return known
    distance, nearest = min((_edits(plain, known), known) for known in KEYS)
    # Two edits make another word of a short axis (`fsdp`, `dp`), so they must not both fall on one.
    short_axis = any(len(axis_of(plain, network) or plain) <= 4 for network in NETWORKS)
    return nearest if distance <= (1 if short_axis else 2) else None


def _edits(typed: str, known: str) -> int:
    """Letters to add, drop, change or swap; 3 stands for more."""
    if abs(len(typed) - len(known)) > 2:
        return 3
    before: list[int] = []
    above = list(range(len(known) + 1))
    for i, letter in enumerate(typed):
        row = [i + 1]
        for j, other in enumerate(known):
            swapped = before[j - 1] + 1 if i and j and letter == known[j - 1] and typed[i - 1] == other else 3
            row.append(min(above[j + 1] + 1, row[j] + 1, above[j] + (letter != other), swapped))
        before, above = above, row
    return above[-1]
