"""The words by which people name speakers, silence and other tiers."""

import re
from enum import IntEnum
from functools import lru_cache

from annotator.model.annotation import Kind


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


PLACEHOLDERS = {
    Kind.SPEAKER: "speech",
    Kind.UNASSIGNED: "unassigned",
    Kind.CODES: "code",
    Kind.NOTES: "note",
    Kind.EXCLUDED: "excluded",
    Kind.OTHER: "(no label)",
}
"""The label of a segment without text. In a TextGrid an empty label would mean a gap."""

_SPEECH = _words("speech sounding speaking")
_SILENCE = _words("silent silence sil pause p: gap nonspeech non-speech nobody none _ # - stille")
_PAUSE_MARKS = re.compile(
    r"""(\s*(
        \(+\s*(\d*[.,]?\d+\s*(s|sec|sek)?\.?|\.+|…|-+)\s*\)+  # (2.5), (3), (.), (--)
        | [(\[<{]+\s*(\w+\s+)?(pause|silence|stille)\b[^)\]>}]{0,24}[)\]>}]+  # ((long pause 5s))
        | [(\[<{]+\s*(noise|music|blank_audio)\s*/?[)\]>}]+
    ))+\s*""",
    re.VERBOSE | re.IGNORECASE,
)
_LEADING_NAME = re.compile(
    r"\[([^\]]+)\]:\s*|([^:\[(]+?)\s?(?::(?:\s+|$)|：\s*)|[\[(]([^\])]+)[\])]\s*"
)
_EVERYONE = _words("both all overlap overlapping ovl everyone beide ambos שניהם")
_NOISES = _words("noise laugh laughter cough music breath sigh crying cry unclear unknown other")
_ROLES = _words(
    """therapist client patient doctor clinician counselor counsellor psychologist psychiatrist
    analyst nurse coach interviewer interviewee participant subject experimenter examiner
    mother father mom mum dad parent caregiver child infant adult son daughter husband wife
    partner man woman male female teacher student interpreter speaker talker person spk spkr
    ther th cl pt pat dr doc therapeut therapeutin klient klientin patientin sprecher sprecherin
    spreker interviewerin thérapeute patiente locuteur terapeuta cliente paciente paziente hablante
    terapeut cliënt מטפל מטפלת מטופל מטופלת терапевт клиент пациент"""
)
_NUMBERED_INITIALS = "abcfikmpst"
"""`P2` is a person. `V2` and `L2` are more often a vowel and a language."""
_NAMED_KINDS = {
    Kind.UNASSIGNED: _words("unassigned"),
    Kind.EXCLUDED: _words("excluded"),
    Kind.NOTES: _words("note notes comment comments remark remarks memo"),
    Kind.CODES: _words("code codes coding"),
    Kind.OTHER: _words(
        """phone phones phoneme phonemes syllable syllables gloss translation kan mau ipa tone tones
        pitch f0 prosody stress event events emotion emotions affect topic topics phase phases
        rupture ruptures intervention interventions gesture gestures gaze behaviour behavior marker
        markers error errors metadata overlap overlaps noise noises laugh laughs laughter cough
        crying silence pause pauses music"""
    ),
}
_TRANSCRIPT = _words("transcript transcripts transcription text orthography")
_ABOUT_SPEAKERS = _words(
    "speaker speakers talker who name turn turns diarization diarisation sprecher"
)
_SAYS_NOTHING = _ABOUT_SPEAKERS | _words(
    "tier default label labels annotation segments utterance utterances silences speech vad"
)


class Grain(IntEnum):
    """How a tier cuts one person's speech up, from the best measure of it to the worst."""

    PLAIN = 0
    UTTERANCES = 1
    TURNS = 2
    WORDS = 3


_GRAINS = {
    Grain.WORDS: _words("word words ort phrase phrases"),
    Grain.TURNS: _words("turn turns"),
    Grain.UTTERANCES: _TRANSCRIPT | _words("utterance utterances utt utts ipu ipus speech vad"),
}
_GRAIN_WORD = re.compile(
    rf"(?<![^\W\d_])({'|'.join(sorted(frozenset().union(*_GRAINS.values())))})(?![^\W\d_])",
    re.IGNORECASE,
)


def fold(label: str) -> str:
    """A label without the case, spaces and brackets that vary from one typist to the next."""
    return " ".join(label.casefold().split()).strip("<>[](){}")


def _tokens(name: str) -> set[str]:
    return set(re.findall(r"f0|[^\W\d_]+", name.casefold()))


def is_speech(label: str) -> bool:
    return fold(label) in _SPEECH


def is_silence(label: str) -> bool:
    """Also for the marks that transcribers put in a pause, such as `(2.5)`."""
    return not label.strip() or fold(label) in _SILENCE or bool(_PAUSE_MARKS.fullmatch(label))


def is_noise(label: str) -> bool:
    return fold(label) in _NOISES


def is_everyone(label: str) -> bool:
    return fold(label) in _EVERYONE


def members(label: str) -> list[str]:
    """The names in `T+C`, `T & C`, `T/C` or `T and C`."""
    return [name.strip() for name in re.split(r"[+&/,]| and ", label) if name.strip()]


def is_person(name: str) -> bool:
    """Whether it is a role or an initial, perhaps numbered: `Therapist`, `T`, `SPEAKER_01`."""
    match = re.fullmatch(r"([^\W\d_]+)\.?(?:[ _-]?\d+|[ _-][a-z])?", fold(name))
    if match is None or len(match[1]) > 1:
        return match is not None and match[1] in _ROLES
    return match[0].rstrip(".") == match[1] or match[1] in _NUMBERED_INITIALS


def roles_in(name: str) -> set[str]:
    return _tokens(name) & _ROLES


def could_be_name(label: str) -> bool:
    return (
        0 < len(label) <= 30 and len(label.split()) <= 3 and not re.search(r"[?!\n]|\w\w\.$", label)
    )


def leading_name(text: str) -> tuple[str, str]:
    """The name and the words of `Anna: Hello` or `[SPEAKER_00] Hello`. The name may be empty."""
    if match := _LEADING_NAME.match(text):
        name = next(filter(None, match.groups())).strip()
        proper = could_be_name(name) and not any(word.islower() for word in name.split()[1:2])
        if is_person(name) or (proper and not match[3] and any(map(str.isalpha, name))):
            return name, text[match.end() :].strip()
    return "", text.strip()


def grain_of(name: str) -> Grain:
    tokens = _tokens(name)
    return next((grain for grain, words in _GRAINS.items() if tokens & words), Grain.PLAIN)


@lru_cache(1024)
def owner_in(name: str) -> str:
    """`A`, from a tier's name such as `A-utts` or `words@A`. Empty if it names nobody."""
    rest = " ".join(re.sub(r"\(\s*\)|\[\s*\]", "", _GRAIN_WORD.sub("", name)).split())
    rest = rest.strip(" -_@.:,\"'") if rest != name else name
    return rest if is_person(rest) or not says_nothing(rest) else ""


def named_kind(name: str) -> Kind | None:
    """The kind of tier that a name such as `Notes` or `Client gaze` announces."""
    tokens = _tokens(name)
    return next((kind for kind, words in _NAMED_KINDS.items() if tokens & words), None)


def is_transcript(name: str) -> bool:
    return bool(_tokens(name) & _TRANSCRIPT)


def is_about_speakers(name: str) -> bool:
    return fold(name) in _ABOUT_SPEAKERS


def says_nothing(name: str) -> bool:
    """Whether a tier's name is a program's default, or otherwise names nobody."""
    numbered_speaker = is_person(name) and not is_about_speakers(name)
    return _tokens(name) <= _SAYS_NOTHING and not numbered_speaker


def marked(name: str, kind: Kind) -> str:
    """A name that states its tier's kind, for formats that have no other place for it."""
    return f"{name} ({kind})"


def unmarked(name: str) -> tuple[str, Kind | None]:
    match = re.fullmatch(rf"(.*) \(({'|'.join(Kind)})\)", name, re.DOTALL)
    return (match[1], Kind(match[2])) if match else (name, None)
