"""Writes a tiny Stable Diffusion 2 with random weights, in PyTorch's format, and a data set, to the given folder."""

import json
import sys
from pathlib import Path
from string import ascii_lowercase

import diffusers
import transformers
from PIL import Image

root = Path(sys.argv[1])
(train := root / "images/train").mkdir(parents=True)
with (train / "metadata.jsonl").open("w") as captions:
    for number in range(16):
        Image.new("RGB", (16, 16), (number * 16, 0, 0)).save(train / f"{number}.png")
        print(json.dumps({"file_name": f"{number}.png", "text": "a red square"}), file=captions)

tokens = ["<|startoftext|>", "<|endoftext|>", *ascii_lowercase, *(f"{letter}</w>" for letter in ascii_lowercase)]
(root / "vocab.json").write_text(json.dumps({token: number for number, token in enumerate(tokens)}))
(root / "merges.txt").write_text("#version: 0.2\n")
text = transformers.CLIPTextConfig(
    vocab_size=len(tokens), hidden_size=32, intermediate_size=32, num_hidden_layers=1, num_attention_heads=2
)
diffusers.StableDiffusionPipeline(
    tokenizer=transformers.CLIPTokenizer(root / "vocab.json", root / "merges.txt", model_max_length=77),
    text_encoder=transformers.CLIPTextModel(text),
    vae=diffusers.AutoencoderKL(block_out_channels=[32]),
    unet=diffusers.UNet2DConditionModel(
        sample_size=16,
        down_block_types=["CrossAttnDownBlock2D"],
        up_block_types=["CrossAttnUpBlock2D"],
        block_out_channels=[32],
        layers_per_block=1,
        attention_head_dim=2,
        cross_attention_dim=32,
        use_linear_projection=True,
    ),
    scheduler=diffusers.PNDMScheduler(skip_prk_steps=True, steps_offset=1),
    safety_checker=None,
    feature_extractor=None,
    requires_safety_checker=False,
).save_pretrained(root / "model")
