"""Agreement on codes and ratings, against scikit-learn, pingouin, krippendorff and statsmodels."""

import krippendorff
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score, confusion_matrix

from annotator.agreement import report
from annotator.agreement.coder_report import figures
from annotator.agreement.coders import NO_CODE, agree, pool
from annotator.agreement.comparison import compare
from annotator.agreement.disputes import CodeQuestion, questions, with_agreed
from annotator.agreement.reliability import event_kappa
from annotator.model import spans
from annotator.model.annotation import Annotation, Kind, Rating, Segment, Tier
from annotator.model.codebook import Code
from annotator.model.coding import episodes
from annotator.model.edits import codes

END_S = 600
WHOLE = spans.as_spans((0, END_S))


def coding(*marks, ratings=()):
    annotation = Annotation(END_S, finished=("",))
    for name, start_s, end_s in marks:
        annotation, _ = codes.add(annotation, Code(name, "T"), [(start_s, end_s)])
    given = (Rating("S", 30 * at, 30 * at + 30, v) for at, v in enumerate(ratings) if v == v)
    return Annotation(END_S, annotation.tiers, 0, tuple(given), ("",))


def random_marks(random, count):
    starts = random.integers(0, END_S - 40, count)
    return [
        (str(random.choice(list("abc"))), int(s), int(s + random.integers(1, 40))) for s in starts
    ]


def each_second(marks, seconds):
    held = (sorted({name for name, a, b in marks if a <= second < b}) for second in seconds)
    return [" + ".join(names) or "(no code)" for names in held]


@pytest.mark.parametrize("seed", range(4))
def test_kappa_and_confusion_equal_scikit_learns_alone_and_pooled(seed):
    random = np.random.default_rng(seed)
    seconds, scored = [*range(100), *range(160, END_S)], spans.as_spans([(0, 100), (160, END_S)])
    sessions, labels = [], [[], []]
    for count in 2, 12, 25:
        shared = random_marks(random, count)
        marks = [shared + random_marks(random, 4) for _ in range(2)]
        sessions.append(agree({"A": coding(*marks[0]), "B": coding(*marks[1])}, scored))
        own = [each_second(each, seconds) for each in marks]
        assert figures(sessions[-1])["codes"]["T"]["kappa"] == pytest.approx(
            cohen_kappa_score(*own)
        )
        labels = [labels[0] + own[0], labels[1] + own[1]]
    found = figures(pool(sessions))["codes"]["T"]
    assert found["kappa"] == pytest.approx(cohen_kappa_score(*labels))
    table = found["confusion_s"]
    expected = confusion_matrix(*labels, labels=list(table))
    assert [list(row.values()) for row in table.values()] == expected.tolist()
    has_a = [["a" in label.split() for label in each] for each in labels]
    assert found["kappa_by_code"]["a"] == pytest.approx(cohen_kappa_score(*has_a))


def test_alpha_for_codes_equals_krippendorffs_when_a_coder_skips_a_session():
    random = np.random.default_rng(5)
    sessions, data = [], []
    for names in "ABC", "AB":
        shared = random_marks(random, 10)
        marks = {name: shared + random_marks(random, 4) for name in names}
        sessions.append(agree({name: coding(*each) for name, each in marks.items()}, WHOLE))
        data.append(
            [each_second(marks[n], range(END_S)) if n in marks else [None] * END_S for n in "ABC"]
        )
    numbers = pd.factorize(np.hstack([np.array(each, object) for each in data]).ravel())[0]
    values = np.where(numbers < 0, np.nan, numbers).reshape(3, -1)
    expected = krippendorff.alpha(values, level_of_measurement="nominal")
    # The library counts 3,000 values, where time has endlessly many.
    assert figures(pool(sessions))["codes"]["T"]["alpha"] == pytest.approx(expected, abs=2e-4)


@pytest.mark.filterwarnings("ignore:The inplace keyword")
@pytest.mark.parametrize("names", ["AB", "ABCD"])
def test_rating_figures_equal_pingouins_and_krippendorffs(names):
    import pingouin

    random = np.random.default_rng(len(names))
    values = random.integers(1, 6, 20) + random.integers(-1, 2, (len(names), 20)).astype(float)
    values[0] += 1
    values[1, :3] = np.nan
    sessions = [
        agree({name: coding(ratings=row) for name, row in zip(names, half, strict=True)}, WHOLE)
        for half in np.hsplit(values, 2)
    ]
    found = figures(pool(sessions))["ratings"]["S"]
    long = (
        pd.DataFrame(values[:, 3:]).stack().rename_axis(["coder", "window"]).reset_index(name="v")
    )
    single, average = (
        pingouin.intraclass_corr(long, "window", "coder", "v").iloc[at] for at in (1, 4)
    )
    assert (found["icc_2_1"], found["icc_2_k"]) == pytest.approx((single.ICC, average.ICC))
    assert found["icc_2_1_ci95"] == pytest.approx(single.iloc[-1], abs=0.0051)
    assert found["alpha"] == pytest.approx(krippendorff.alpha(values))


def test_chance_by_event_is_that_of_a_poisson_model_without_the_unseen_cell():
    import statsmodels.api as sm

    order = [NO_CODE, ("a",), ("b",), ("c",)]
    counts = np.array([[0, 3, 1, 2], [4, 15, 2, 0], [2, 1, 9, 3], [1, 0, 2, 6]])
    rows, columns = np.indices(counts.shape).reshape(2, -1)[:, 1:]
    design = np.c_[np.eye(4)[rows], np.eye(4)[columns][:, 1:]]
    fitted = sm.GLM(counts[rows, columns], design, sm.families.Poisson()).fit().fittedvalues
    chance = fitted[rows == columns].sum()
    table = {(order[r], order[c]): counts[r, c] for r, c in zip(rows, columns, strict=True)}
    expected = (counts.trace() - chance) / (counts.sum() - chance)
    assert event_kappa(table, NO_CODE) == pytest.approx(expected)


def test_coders_who_differ_on_every_code_do_not_agree():
    ann, ben = coding(("a", 0, 300), ("b", 300, 600)), coding(("b", 0, 300), ("a", 300, 600))
    found = figures(agree({"Ann": ann, "Ben": ben}, WHOLE))["codes"]["T"]
    assert (found["kappa"], found["event_kappa"], found["events_agreed"]) == (-1, -1, 0)


def test_what_cannot_be_known_is_none():
    same = coding(ratings=[3, 3, 3])
    found = figures(agree({"Ann": same, "Ben": same}, WHOLE, ["T"]))
    assert (found["codes"]["T"]["kappa"], found["ratings"]["S"]["icc_2_1"]) == (None, None)
    assert found["ratings"]["S"]["same_fraction"] == 1


def test_episodes_link_by_their_start_or_their_overlap():
    ann = coding(("a", 10, 11), ("a", 100, 160), ("b", 200, 201), ("b", 300, 305))
    ben = coding(("a", 11.5, 12), ("a", 110, 165), ("b", 204, 205), ("a", 300, 305))
    found = figures(agree({"Ann": ann, "Ben": ben}, WHOLE))["codes"]["T"]
    assert (found["events_agreed"], found["events"], found["episodes"]) == (2, 5, [4, 4])


@pytest.mark.parametrize("seed", range(5))
def test_siding_with_one_coder_throughout_gives_their_coding(seed):
    random = np.random.default_rng(seed)
    shared = random_marks(random, 8)
    codings = {name: coding(*shared, *random_marks(random, 6)) for name in ("Ann", "Ben")}
    asked = questions(codings, WHOLE, 0)
    consensus = with_agreed(Annotation(END_S), asked)
    disputed = [each for each in asked if isinstance(each, CodeQuestion) and not each.agreed]
    assert disputed
    assert not any(each.is_settled(consensus) for each in disputed)
    for choice in ["Ben"], [], ["Ann"]:
        for each in disputed:
            consensus = each.settled(consensus, choice)
    assert all(each.is_settled(consensus) for each in asked)
    ours, hers = (
        sorted((e.segment.start_s, e.segment.end_s, e.segment.text) for e in episodes(each))
        for each in (consensus, codings["Ann"])
    )
    assert ours == hers


def test_a_tier_of_labels_that_both_sides_have_is_compared_as_codes():
    def side(*labels):
        marks = tuple(Segment(10 * at, 10 * at + 10, text) for at, text in enumerate(labels))
        words = tuple(Segment(at / 2, at / 2 + 0.4, f"word {at}") for at in range(40))
        tiers = Tier("Client", segments=(Segment(0, 20),)), Tier("Alliance", Kind.OTHER, marks)
        return Annotation(20, (*tiers, Tier("words", Kind.OTHER, words)))

    found = report.figures(compare(side("rupture", "repair"), side("repair", "rupture")))
    assert (found["der"], list(found["codes"])) == (0, ["Alliance"])
    assert found["codes"]["Alliance"]["kappa"] == -1
