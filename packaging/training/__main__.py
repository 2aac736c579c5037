"""Train both networks from the folder that corpora.py makes. See resources/models/README.md."""

import argparse
import pickle
import tempfile
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from annotator.diarization.adaptive.activity import ACTIVITY_NETWORK
from annotator.diarization.adaptive.affinity import Affinity
from annotator.diarization.adaptive.features import membership
from annotator.diarization.adaptive.merge_model import MERGE_NETWORK, merge_inputs
from annotator.inference.network import NamedArrays, Network
from training import train_activity, train_merging
from training.examples import Example, activity_examples, heard_whole
from training.networks import ActivityNetwork, MergeEnsemble, export
from training.render import render
from training.talk import read_spurts
from training.train_merging import Moments, State

HELD_OUT = 120  # chunks
BATCH = 16
ENSEMBLE_SIZE = 3
MERGING_ROUNDS = 3


def load(data: Path) -> None:
    """Decode every voice and clip, so that the worker processes share them."""
    with ThreadPoolExecutor() as threads:
        list(threads.map(read_spurts, sorted(data.glob("*/*.opus"))))


def prepare(data: Path, scratch: Path, seed: int) -> list[Example]:
    """Render a scene, leave its moments in `scratch`, and return its chunks."""
    scene, rng = render(data, seed), np.random.default_rng([seed, 1])
    if (seen := heard_whole(scene, rng)) is None:
        return []
    moments = Moments(seen.features, seen.speaking(scene.swap_s), scene.has_loudspeaker)
    (scratch / f"{seed}.moments").write_bytes(pickle.dumps(moments))
    return [example for _, example in activity_examples(scene, seen, rng)]


def states_of(guide: Network | None, number: int, path: Path) -> list[State]:
    rng = np.random.default_rng([int(path.stem), 2, number])
    scene = pickle.loads(path.read_bytes())
    return [state for _ in range(2) for state in train_merging.scene_states(scene, guide, rng)]


def named_inputs(data: Path) -> tuple[NamedArrays, dict[str, NamedArrays]]:
    """Return inputs of the two networks, from which `export` takes their names and shapes."""
    rng = np.random.default_rng(0)
    scene = next(s for seed in range(99) if len((s := render(data, seed)).labels) > 1)
    seen = heard_whole(scene, rng)
    assert seen is not None
    members = membership(np.arange(len(seen.features.times_s)) % 3)
    return next(activity_examples(scene, seen, rng))[0], merge_inputs(
        Affinity(seen.features), members
    )


def fit_activity(examples: list[Example], inputs: NamedArrays, steps: int, out: Path) -> None:
    torch.manual_seed(0)
    network = ActivityNetwork(len(inputs))
    train_activity.train(network, examples[HELD_OUT:], examples[:HELD_OUT], steps, BATCH)
    target = replace(ACTIVITY_NETWORK, path=out / ACTIVITY_NETWORK.path.name)
    export(network, target, {"evidence": inputs}, free_axes=1)


def fit_merging(
    pool: Executor, scratch: Path, inputs: dict[str, NamedArrays], steps: int, out: Path
) -> None:
    scenes, states, guide = sorted(scratch.glob("*.moments")), [], None
    for number in range(1, MERGING_ROUNDS + 1):
        for found in pool.map(partial(states_of, guide, number), scenes, chunksize=8):
            states += found
        last = number == MERGING_ROUNDS
        fit = partial(train_merging.train, states, steps if last else steps // 4)
        members = list(pool.map(fit, range(ENSEMBLE_SIZE if last else 1)))
        path = out / MERGE_NETWORK.path.name if last else scratch / f"round-{number}.onnx"
        export(MergeEnsemble(members), guide := replace(MERGE_NETWORK, path=path), inputs)
        print(f"merging round {number}: {len(states)} stages", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--scenes", type=int, default=1500)
    parser.add_argument("--activity-steps", type=int, default=12_000)
    parser.add_argument("--merging-steps", type=int, default=12_000)
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    load(args.data)
    evidence, measures = named_inputs(args.data)
    workers = ProcessPoolExecutor(None, get_context("fork"), partial(threadpool_limits, 1))
    with workers as pool, tempfile.TemporaryDirectory() as folder:
        scenes = pool.map(partial(prepare, args.data, Path(folder)), range(args.scenes))
        examples = [example for scene in scenes for example in scene]
        fit_activity(examples, evidence, args.activity_steps, args.out)
        fit_merging(pool, Path(folder), measures, args.merging_steps, args.out)


if __name__ == "__main__":
    main()
