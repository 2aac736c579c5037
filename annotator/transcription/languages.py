"""Whisper's languages, by the codes that it has for them."""

from annotator.errors import AnnotatorError

_LISTED = """
af=Afrikaans am=Amharic ar=Arabic as=Assamese az=Azerbaijani ba=Bashkir be=Belarusian bg=Bulgarian
bn=Bengali bo=Tibetan br=Breton bs=Bosnian ca=Catalan cs=Czech cy=Welsh da=Danish de=German
el=Greek en=English es=Spanish et=Estonian eu=Basque fa=Persian fi=Finnish fo=Faroese fr=French
gl=Galician gu=Gujarati ha=Hausa haw=Hawaiian he=Hebrew hi=Hindi hr=Croatian ht=Haitian
hu=Hungarian hy=Armenian id=Indonesian is=Icelandic it=Italian ja=Japanese jw=Javanese ka=Georgian
kk=Kazakh km=Khmer kn=Kannada ko=Korean la=Latin lb=Luxembourgish ln=Lingala lo=Lao lt=Lithuanian
lv=Latvian mg=Malagasy mi=Maori mk=Macedonian ml=Malayalam mn=Mongolian mr=Marathi ms=Malay
mt=Maltese my=Burmese ne=Nepali nl=Dutch nn=Nynorsk no=Norwegian oc=Occitan pa=Punjabi pl=Polish
ps=Pashto pt=Portuguese ro=Romanian ru=Russian sa=Sanskrit sd=Sindhi si=Sinhala sk=Slovak
sl=Slovenian sn=Shona so=Somali sq=Albanian sr=Serbian su=Sundanese sv=Swedish sw=Swahili ta=Tamil
te=Telugu tg=Tajik th=Thai tk=Turkmen tl=Tagalog tr=Turkish tt=Tatar uk=Ukrainian ur=Urdu uz=Uzbek
vi=Vietnamese yi=Yiddish yo=Yoruba yue=Cantonese zh=Chinese
"""
LANGUAGES = dict(each.split("=") for each in _LISTED.split())


def language_code(given: str | None) -> str:
    """Return the code for `de`, `de-AT` or `German`, and an empty one for `auto` or nothing."""
    text = (given or "").strip().lower().replace("_", "-").partition("-")[0]
    codes = {name.lower(): code for code, name in LANGUAGES.items()} | {"": "", "auto": ""}
    if text not in LANGUAGES and text not in codes:
        raise AnnotatorError(
            f"“{given}” is not one of the recogniser's languages: {', '.join(LANGUAGES)}."
        )
    return codes.get(text, text)
