"""The words that are too common to search for."""

STOP_WORDS = frozenset(
    """a about an and are as at be but by can could did do does for from had has have he her him his how i if in into
    is it its me my no not of on or our s she should so such t than that the their them then there these they this to
    us was we were what when where which who whom why will with would you your
    ll ve re didn doesn don isn wasn""".split()  # noqa: SIM905
)
