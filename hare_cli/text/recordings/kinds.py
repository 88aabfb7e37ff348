"""Tells music and feature films from other recordings, by their tags and names. In doubt, a recording is heard."""

import os
import re
from collections.abc import Mapping

from .messages import Kind

_LONGEST_SONG = 20 * 60  # seconds. Podcasts and lectures often have an album and a track too.
_SHORTEST_FILM = 70 * 60
# iTunes says in a number what a file is.
_SPOKEN_MEDIA = ("2", "21")
_FILM_MEDIA = ("9", "10")
_SPOKEN = re.compile(
    r"(?i)podcast|speech|spoken|audio ?book|h[öo]rbuch|h[öo]rspiel|\b(?:voice|memos?|dictation|recorder|lectures?|"
    r"sermons?|interviews?|meetings?|books|librivox|my recording|news|talk radio)\b"
)
_SONGS_TAGS = ("musicbrainz", "isrc", "tsrc", "acoustid")
_NUMBERED = re.compile(r"(?:\d-)?\d\d(?:[ ._-]+)[^\W\d]")  # as in "03 - Title"
_EPISODE = re.compile(r"(?i)(?<![a-z\d])s\d\d?[ ._]?e\d{1,3}(?!\d)")
_RELEASE = re.compile(
    r"(?i)(?<![a-z\d])(?:blu-?ray|b[dr]rip|dvdrip|hdrip|webrip|web-dl|hdtv)(?![a-z\d])"
    r"|[. (](?:19|20)\d\d[. )].*\b(?:720|1080|2160)p\b.*\b(?:[xh]\.?26[45]|hevc|xvid)\b"
)
_WITH_ITS_YEAR = re.compile(r".+ \((?:19|20)\d\d\)")


def kind_of(path: str, tags: Mapping[str, str], seconds: float, has_video: bool) -> Kind | None:
    """Say which it is, if either. The tags' names are in lower case, and a cover picture is no video."""
    folder, name = os.path.split(path)
    stem = os.path.splitext(name)[0]
    if has_video:
        return "film" if _is_a_film(stem, os.path.basename(folder), tags, seconds) else None
    return "music" if _is_music(path, tags, seconds) else None


def _is_a_film(stem: str, folder: str, tags: Mapping[str, str], seconds: float) -> bool:
    if tags.get("media_type") in _FILM_MEDIA or not tags.keys().isdisjoint(("imdb", "tmdb", "tvdb", "season_number")):
        return True
    if _EPISODE.search(stem) or _RELEASE.search(stem):
        return True
    # A home video can be "Wedding (2019)" too, but it seldom has a folder of that name to itself.
    return bool(_WITH_ITS_YEAR.fullmatch(stem)) and (seconds >= _SHORTEST_FILM or folder == stem)


def _is_music(path: str, tags: Mapping[str, str], seconds: float) -> bool:
    described = " / ".join(tags.get(name, "") for name in ("genre", "album", "artist"))
    if _SPOKEN.search(described) or "podcast" in tags or tags.get("media_type") in _SPOKEN_MEDIA:
        return False
    if path.lower().endswith(".m4b"):
        return False
    if any(name.startswith(_SONGS_TAGS) for name in tags):
        return True
    if seconds > _LONGEST_SONG:
        return False
    has_an_artist = bool(tags.get("artist") or tags.get("album_artist"))
    has_a_genre = tags.get("genre", "").lower() not in ("", "other", "unknown")
    if has_an_artist and (has_a_genre or (tags.get("album") and tags.get("track"))):
        return True
    *folders, name = path.lower().split("/")
    return "music" in folders and (has_an_artist or bool(_NUMBERED.match(name)))
