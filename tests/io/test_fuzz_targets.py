"""Each fuzz target on its seeds, and on a few changes of them, so that none rots."""

import random

import pytest
from fuzz import TARGETS

pytestmark = pytest.mark.filterwarnings("ignore::fastnlg.InputWarning")


@pytest.mark.parametrize("name", TARGETS)
def test_a_target_accepts_its_seeds_and_survives_changes(name):
    target, generator = TARGETS[name], random.Random(0)
    seeds = target.seeds()
    for seed in seeds:
        target.use(seed)
    for _ in range(60):
        data = bytearray(generator.choice(seeds))
        if target.mutate and generator.random() < 0.5:
            data = target.mutate(bytes(data), generator)
        elif data:
            data[generator.randrange(len(data))] = generator.choice([0, 1, 10, 32, 128, 255])
        target.run(bytes(data))
