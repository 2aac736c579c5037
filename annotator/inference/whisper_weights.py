"""Converting Whisper's published weights into CTranslate2's 8-bit format, without torch.

CTranslate2's own converter reads the weights through torch and transformers. Its model
specifications also take NumPy arrays, so they are filled here straight from the safetensors file.
"""

import json
import shutil
from itertools import product
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from ctranslate2.specs import WhisperSpec
from safetensors import SafetensorError, safe_open

from annotator.errors import AnnotatorError

FRAMES = 3000
"""The length of Whisper's input: 30 s in steps of 10 ms."""
SILENCE = -0.6
"""The floor of that input, for speech at a usual level."""
ENDING_FILE = "ending.npy"


def encode(model: Any, features: np.ndarray) -> np.ndarray:
    """Run a loaded model's encoder, from (bands, frames) to (frames / 2, width)."""
    encoded = model.encode(ctranslate2.StorageView.from_array(features[None]), to_cpu=True)
    return np.array(encoded.to(ctranslate2.DataType.float32))[0]


def encoded_ending(model: Any) -> np.ndarray:
    """Return what the encoder makes of 30 s of silence. The recogniser ends each window with it."""
    return encode(model, np.full((model.n_mels, FRAMES), SILENCE, np.float32))


def convert(source: Path, target: Path) -> None:
    """Write a model that faster-whisper can load too, from a folder as transformers saves one."""
    try:
        config, generation, tokenizer = (
            json.loads((source / f"{name}.json").read_bytes())
            for name in ("config", "generation_config", "tokenizer")
        )
        spec = _specification(config, _Weights(source / "model.safetensors"))
        _configure(spec, config, generation, tokenizer)
        spec.validate()
    except FileNotFoundError as error:
        raise AnnotatorError(f"{source} lacks {Path(error.filename).name}.") from error
    except (SafetensorError, ValueError, TypeError, KeyError) as error:
        raise AnnotatorError(f"{source} is damaged, or is not Whisper: {error}.") from error
    spec.optimize("int8_float32")
    spec.save(str(target))
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")
    features = json.dumps({"feature_size": config["num_mel_bins"]})
    (target / "preprocessor_config.json").write_text(features)
    del spec
    model = ctranslate2.models.Whisper(str(target), compute_type="int8")
    np.save(target / ENDING_FILE, encoded_ending(model))


class _Weights:
    """Copies named tensors into the layers of a specification."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def __getitem__(self, name: str) -> np.ndarray:
        # While it stays open, all that was read is in memory a second time.
        with safe_open(self._path, "numpy") as tensors:
            return tensors.get_tensor(f"model.{name}")

    def linear(self, layer: Any, *names: str) -> None:
        """Fill a layer with one projection, or several stacked. A key projection has no bias."""
        weights = [self[f"{name}.weight"] for name in names]
        biases = [
            np.zeros_like(weight[:, 0]) if name.endswith("k_proj") else self[f"{name}.bias"]
            for name, weight in zip(names, weights, strict=True)
        ]
        layer.weight, layer.bias = np.concatenate(weights), np.concatenate(biases)

    def norm(self, layer: Any, name: str) -> None:
        layer.gamma, layer.beta = self[f"{name}.weight"], self[f"{name}.bias"]

    def attention(self, layer: Any, name: str, *stacks: str) -> None:
        """Fill an attention block, whose projections are stacked as in "qkv", or "q" and "kv"."""
        for linear, stack in zip(layer.linear, stacks, strict=False):
            self.linear(linear, *(f"{name}.{letter}_proj" for letter in stack))
        self.linear(layer.linear[-1], f"{name}.out_proj")
        self.norm(layer.layer_norm, f"{name}_layer_norm")


def _specification(config: dict[str, Any], weights: _Weights) -> WhisperSpec:
    spec = WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    weights.linear(spec.encoder.conv1, "encoder.conv1")
    weights.linear(spec.encoder.conv2, "encoder.conv2")
    spec.decoder.embeddings.weight = weights["decoder.embed_tokens.weight"]
    spec.decoder.projection.weight = spec.decoder.embeddings.weight
    for side, stack in ("encoder", spec.encoder), ("decoder", spec.decoder):
        stack.position_encodings.encodings = weights[f"{side}.embed_positions.weight"]
        weights.norm(stack.layer_norm, f"{side}.layer_norm")
        for number, layer in enumerate(stack.layer):
            name = f"{side}.layers.{number}"
            weights.attention(layer.self_attention, f"{name}.self_attn", "qkv")
            if side == "decoder":
                weights.attention(layer.attention, f"{name}.encoder_attn", "q", "kv")
            weights.linear(layer.ffn.linear_0, f"{name}.fc1")
            weights.linear(layer.ffn.linear_1, f"{name}.fc2")
            weights.norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
    return spec


def _configure(
    spec: WhisperSpec, config: dict[str, Any], generation: dict[str, Any], tokenizer: dict[str, Any]
) -> None:
    known = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    known |= {token["id"]: token["content"] for token in tokenizer["added_tokens"]}
    tokens = [known[number] for number in range(len(known))]
    # Older tokenizers leave out the time stamps, which come last.
    tokens += [f"<|{step * 0.02:.2f}|>" for step in range(config["vocab_size"] - len(tokens))]
    spec.register_vocabulary(tokens)
    layers, heads = config["decoder_layers"], config["decoder_attention_heads"]
    later_heads = list(product(range(layers // 2, layers), range(heads)))
    spec.config.alignment_heads = generation.get("alignment_heads", later_heads)
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
