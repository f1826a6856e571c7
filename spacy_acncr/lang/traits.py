"""What a mention's words may tell of its entity, in any language."""

from enum import IntEnum
from typing import NamedTuple

PRONOUN_CLASSES = ("i", "we", "you", "he", "she", "it", "they", "this", "these")
THIRD_PERSON = ("he", "she", "it", "they")


class Gender(IntEnum):
    """Gender and animacy in one: PERSON is animate of either gender, NEUTER is inanimate."""

    UNKNOWN = 0
    MALE = 1
    FEMALE = 2
    NEUTER = 3
    PERSON = 4


class Number(IntEnum):
    UNKNOWN = 0
    SINGULAR = 1
    PLURAL = 2


class Kind(IntEnum):
    NOUN = 0
    NAME = 1
    PRONOUN = 2
    OTHER = 3


class Traits(NamedTuple):
    kind: Kind
    gender: Gender = Gender.UNKNOWN
    number: Number = Number.UNKNOWN
    person: int = 3
