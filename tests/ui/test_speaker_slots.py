from itertools import permutations

import pytest

from annotator.ui.speaker_slots import speaker_slots


@pytest.mark.parametrize(
    "expected",
    [
        {"Client": 1, "Therapist": 2},
        {"PATIENT": 1, "counsellor": 2, "Anna": 3},
        {"Therapist": 2},
        {"Zoe": 1, "Therapist": 2},
        {"Speaker 1": 1, "Speaker 3": 3},
        {"Client": 1, "Speaker 2": 2, "Speaker 1": 3},
        {"Anna": 1, "Speaker 2": 2, "bo": 3},
        {"Client": 1, "Therapist": 2, "Patient": 3},
        {"Client 2": 1, "Therapist": 2, "Client 10": 3},
        {"Speaker 0": 1, "Speaker 99": 2},
    ],
)
def test_slots_follow_from_the_names_in_any_order(expected):
    for names in permutations(expected):
        assert speaker_slots(names) == expected


def test_a_wish_gives_way_to_a_role():
    wished = {"Client": 2, "T": 1, "Speaker 1": 3}
    assert speaker_slots(wished, wished) == {"Client": 1, "T": 2, "Speaker 1": 3}
