"""The words by which people name speakers, silence, excluded time and other tiers."""

import re
from difflib import get_close_matches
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
_EXCLUSION = _words(
    """exclude excluded excludes excluding exclusion exclusions excl private privacy confidential
    redact redacted redaction redactions omit omitted censored privat vertraulich ausschluss
    ausgeschlossen privé confidentiel exclu exclus privado confidencial excluido excluir privato
    escluso uitgesloten vertrouwelijk פרטי חסוי исключено"""
)
_EXCLUSION_PHRASE = re.compile(r"off[ _-]the[ _-]record|do[ _-]not[ _-]use|le(ave|ft)[ _-]out")
_EXCLUSION_STEM = re.compile(r"exclu[ds](?!ive)|(?<![a-z])priva[tc]|confidential|redact")
_ABOUT_RANGES = _words(
    """range ranges time times part parts passage passages segment segments section sections
    interval intervals region regions tier audio to be from the analysis s"""
)
_NEGATIONS = _words("not non no never")
_NAMED_KINDS = {
    Kind.UNASSIGNED: _words("unassigned"),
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
    """The unit in which a tier divides someone's speech. A lower one measures speech better."""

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
    """Return a label without the case, spaces and brackets that vary between typists."""
    return " ".join(label.casefold().split()).strip("<>[](){}")


def _tokens(name: str) -> set[str]:
    return set(re.findall(r"f0|[^\W\d_]+", name.casefold()))


def is_speech(label: str) -> bool:
    return fold(label) in _SPEECH


def is_silence(label: str) -> bool:
    """Return whether a label means silence, as `sil` and the pause mark `(2.5)` do."""
    return not label.strip() or fold(label) in _SILENCE or bool(_PAUSE_MARKS.fullmatch(label))


def is_noise(label: str) -> bool:
    """Return whether a label names a sound that is not speech, or stands for a missing label."""
    return fold(label) in _NOISES or label == PLACEHOLDERS[Kind.OTHER]


def is_exclusion(label: str) -> bool:
    """Return whether a label says nothing but that time is excluded, as `Private time` does."""
    tokens = _tokens(_EXCLUSION_PHRASE.sub("excluded", label.casefold()))
    return bool(tokens & _EXCLUSION) and tokens <= _EXCLUSION | _ABOUT_RANGES


def hints_at_exclusion(name: str) -> bool:
    """Return whether a tier's name may mean excluded time, as `Private notes` or `exluded` may."""
    return bool(
        _tokens(name) & _EXCLUSION
        or any(pattern.search(name.casefold()) for pattern in (_EXCLUSION_PHRASE, _EXCLUSION_STEM))
        or any(get_close_matches(word, _tokens(name), 1, 0.86) for word in ("excluded", "private"))
    )


def is_everyone(label: str) -> bool:
    return fold(label) in _EVERYONE


def members(label: str) -> list[str]:
    """Return the names in `T+C`, `T & C`, `T/C` or `T and C`."""
    return [name.strip() for name in re.split(r"[+&/,]| and ", label) if name.strip()]


def is_person(name: str) -> bool:
    """Return whether a name is a role or an initial, perhaps numbered: `T`, `SPEAKER_01`."""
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
    """Split `Anna: Hello` or `[SPEAKER_00] Hello` into the name, if any, and the words."""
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
    """Return the `A` of a tier's name such as `A-utts` or `words@A`, or an empty string."""
    rest = " ".join(re.sub(r"\(\s*\)|\[\s*\]", "", _GRAIN_WORD.sub("", name)).split())
    rest = rest.strip(" -_@.:,\"'") if rest != name else name
    return rest if is_person(rest) or not says_nothing(rest) else ""


def named_kind(name: str) -> Kind | None:
    """Return the kind of tier that a name such as `Notes` or `Client gaze` announces."""
    tokens = _tokens(name)
    if is_exclusion(name) or (tokens & {"exclude", "excluded"} and not tokens & _NEGATIONS):
        return Kind.EXCLUDED
    return next((kind for kind, words in _NAMED_KINDS.items() if tokens & words), None)


def is_transcript(name: str) -> bool:
    return bool(_tokens(name) & _TRANSCRIPT)


def is_about_speakers(name: str) -> bool:
    return fold(name) in _ABOUT_SPEAKERS


def says_nothing(name: str) -> bool:
    """Return whether a tier's name is a program's default, or otherwise names nobody."""
    numbered_speaker = is_person(name) and not is_about_speakers(name)
    return _tokens(name) <= _SAYS_NOTHING and not numbered_speaker


def marked(name: str, kind: Kind) -> str:
    """Return a name that states its tier's kind, for formats with no other place for that."""
    return f"{name} ({kind})"


def unmarked(name: str) -> tuple[str, Kind | None]:
    """Split `Alliance (codes)` into the name and the kind, which is None if it states none."""
    match = re.fullmatch(rf"(.*) \(({'|'.join(Kind)})\)", name, re.DOTALL)
    return (match[1], Kind(match[2])) if match else (name, None)
