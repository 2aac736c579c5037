from annotator.model.annotation import Annotation, Tier, default_name
from annotator.study.roles import with_study_names


def test_unnamed_speakers_take_the_names_exactly_as_other_sessions_have_them():
    unnamed = Annotation(10.0, tuple(Tier(default_name(index)) for index in range(2)))
    named = with_study_names(unnamed, ["client", "Dr  Lee"])
    assert [tier.name for tier in named.speakers] == ["client", "Dr  Lee"]
