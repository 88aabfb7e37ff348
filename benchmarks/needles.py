"""Needle and passkey sets after LongEmbed's definition: one sentence that matters, somewhere in a long text.

LongEmbed ranks 100 documents at each of eight lengths. Here one pool of 100 spans
those lengths, which is a thirtieth of the text to encode.
"""

import random
import re
from itertools import cycle, product

from beir import Collection

_DOCUMENTS = {256: 24, 512: 24, 1024: 20, 2048: 14, 4096: 10, 8192: 5, 16384: 2, 32768: 1}  # by length in tokens
_WORDS_PER_TOKEN = 0.75

_FILLER = ["The tide comes in.", "The tide goes out.", "Snow is cold.", "Leaves fall down.", "Off we go once more."]
_GIVEN = "Amara Boris Celia Dmitri Elena Farid Greta Hugo Ingrid Jonas Keiko Lionel Marta Nolan Odile Pavel"
_FAMILY = "Abbott Brandt Castillo Duarte Eriksen Fontaine Gallagher Horvat Ibarra Jansen Kowalski Lindqvist"
_PLACES = "Ash Bram Cold Dun Elm Fern Glen Hart Kings Mill North Oak", "bury combe field ford haven mere stead wick"

# The people and places are made up, so that no model can know the answer.
_FACTS = (
    ("{person} patented a folding bicycle in {year}.", "When was {person}'s bicycle patented?"),
    ("The lighthouse at {place} stands {n} metres tall.", "How high is the {place} lighthouse?"),
    ("{person} won the chess championship after {n} games.", "How many games did {person} need for the title?"),
    ("The bridge at {place} collapsed in a flood in {year}.", "What destroyed the bridge at {place}?"),
    ("{person} discovered a comet from a rooftop in {year}.", "What did {person} find in the sky?"),
    ("The cheese made in {place} is aged for {n} weeks.", "How long does {place} cheese mature?"),
    ("{person} composed {n} sonatas for the cello.", "Which instrument did {person} write music for?"),
    ("The library of {place} holds {n} medieval maps.", "How many old maps are kept at {place}?"),
    ("{person} crossed the desert on foot in {n} days.", "How long did {person}'s desert walk take?"),
    ("A meteorite struck a barn near {place} in {year}.", "When did a rock from space land near {place}?"),
    ("{person} opened the first vegetarian restaurant in town in {year}.", "What business did {person} start?"),
    ("The orchards of {place} grow {n} kinds of pear.", "What fruit is cultivated in {place}?"),
    ("{person} painted {n} portraits of fishermen.", "Whom did the artist {person} depict?"),
    ("The railway reached {place} in {year}.", "When did trains first come to {place}?"),
    ("{person} bred a blue tulip after {n} attempts.", "Which flower did {person} develop?"),
    ("Miners dug copper at {place} until {year}.", "Which metal was mined at {place}?"),
    ("{person} translated {n} Persian poems into Dutch.", "From which language did {person} translate?"),
    ("The kite festival of {place} lasts {n} hours.", "How long is the kite event in {place}?"),
    ("{person} was elected mayor by {n} votes.", "Which office did {person} win?"),
    ("The lake near {place} froze solid in {year}.", "In what year was the {place} lake covered in ice?"),
)


def passkey():
    rng, pairs = random.Random(0), []
    for person in _shuffled(rng, " ", _GIVEN, _FAMILY):
        key = rng.randrange(10_000, 100_000)
        fact = f"The pass key of {person} is {key}. Keep it in mind: {key} is {person}'s pass key."
        pairs.append((fact, f"what is the passkey for {person}?"))
    return _hide("passkey", pairs, _FILLER, rng)


def needle(haystack):
    """As in LongEmbed, every document is the start of the same text, with its own fact put in."""
    rng, pairs = random.Random(0), []
    people, places = _shuffled(rng, " ", _GIVEN, _FAMILY), _shuffled(rng, "", *_PLACES)
    for templates in _FACTS * 5:
        subject = {"person": people.pop()} if "{person}" in templates[0] else {"place": places.pop()}
        numbers = {"n": rng.randrange(12, 90), "year": rng.randrange(1820, 1990)}
        pairs.append([template.format(**subject, **numbers) for template in templates])
    return _hide("needle", pairs, re.split(r"(?<=[.?!])\s+", " ".join(haystack.split())), rng)


def _shuffled(rng, joint, firsts, seconds):
    names = list(map(joint.join, product(firsts.split(), seconds.split())))
    return rng.sample(names, len(names))


def _hide(name, pairs, filler, rng):
    lengths = [length for length, count in _DOCUMENTS.items() for _ in range(count)]
    rng.shuffle(lengths)
    texts, queries, spans = {}, {}, {}
    for n, (length, (fact, question)) in enumerate(zip(lengths, pairs, strict=False)):
        sentences, words = [], len(fact.split())
        for sentence in cycle(filler):
            if (words := words + len(sentence.split())) > length * _WORDS_PER_TOKEN:
                break
            sentences.append(sentence)
        sentences.insert(rng.randint(0, len(sentences)), fact)
        key = f"{name}{n}"
        texts[key], queries[key] = " ".join(sentences), question
        spans[key] = [(key, start := texts[key].index(fact), start + len(fact))]
    return Collection(name, texts, queries, {key: {key: 1} for key in texts}, spans)
