"""Verbs of speech, in the forms that introduce or follow a quotation."""

_REGULAR = """ask answer add call shout whisper murmur mutter exclaim remark respond return continue
observe declare explain inquire enquire demand retort repeat suggest insist protest resume interrupt
announce agree admit urge plead sigh laugh gasp groan growl snarl scream yell roar stammer boast
warn note state recall argue complain conclude comment object persist pursue interpose muse promise
confess assent rejoin echo order command breathe hiss drawl grumble venture tweet post claim"""
_OTHERS = """say says said saying tell tells told reply replies replied cry cries cried crying began
begins wrote writes thought thinks spoke speaks snapped sobbed begged admitted went quoth sang"""


def _forms(verb: str) -> tuple[str, ...]:
    return verb + "s", verb.removesuffix("e") + "ed", verb.removesuffix("e") + "ing"


SPEECH_VERBS = frozenset(_OTHERS.split()).union(*map(_forms, _REGULAR.split()))
