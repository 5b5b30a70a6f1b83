"""Runs in the MaxDiffusion image, on 16 devices: why it refuses each command line of a JSON file, or null."""

import contextlib
import io
import json
import sys
from pathlib import Path

import jax
from maxdiffusion import max_utils, pyconfig


def refusal(slices, words):
    jax.Device.slice_index = property(lambda device: device.id * slices // 16)
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            pyconfig.initialize(["train.py", *words], unittest=True)
            max_utils.create_device_mesh(pyconfig.config)
    except Exception as error:
        return repr(error)
    return None


print(json.dumps([refusal(*case) for case in json.loads(Path(sys.argv[1]).read_text())]))
