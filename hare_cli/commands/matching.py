"""The options of standing queries that `tail` and `alert` share."""

from typing import Annotated

from hare_cli.types import JudgeName, Mode

from .common import options_in

option = options_in("Standing queries")

Like = Annotated[list[str] | None, option("--like", metavar="TEXT", help="An example of what should match.")]
Unlike = Annotated[list[str] | None, option("--unlike", metavar="TEXT", help="An example of what should not.")]
ModeOption = Annotated[Mode, option("--mode", help="Match by words and meaning, or by one alone.")]
JudgeOption = Annotated[
    JudgeName, option("--judge", help="What decides on meaning. llm sends candidates to your rewrite-url.")
]
Threshold = Annotated[
    float | None,
    option("--threshold", metavar="COSINE", min=-1, max=1, help="Let the cosine alone decide: it must be this high."),
]
Context = Annotated[int, option("--context", "-C", metavar="N", min=0, help="Show N lines around each match.")]
