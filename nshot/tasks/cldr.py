"""Word pairs from Unicode CLDR's names for emoji, which the emoji package ships."""

import re
import unicodedata
from collections import defaultdict

import emoji

from nshot.example import Example, content_id


def word_pairs(language: str) -> list[Example]:
    """Names that are one word in both languages. The id is that of the English word, so it is parallel."""
    emoji.config.load_language(language)
    translations = defaultdict(set)
    for names in emoji.EMOJI_DATA.values():
        english = names["en"].strip(":")
        word = re.sub(r"\(.*|/.*", "", names.get(language, "").strip(":"))  # pilot(in), koch/köchin
        if re.fullmatch("[a-z]+", english) and _is_word(word):
            translations[word].add(english)
    return [
        Example(id=content_id(min(english)), text=word, answers=tuple(sorted(english)))
        for word, english in translations.items()
    ]


def _is_word(text: str) -> bool:
    return bool(text) and all(unicodedata.category(c)[0] in "LM" or c == "-" for c in text)
