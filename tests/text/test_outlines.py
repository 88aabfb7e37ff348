"""The headings of Org, LaTeX and AsciiDoc."""

import pytest
from reading import passages_in, read_in_steps
from support import write

ORG = """\
:PROPERTIES:
:ID: 7
:END:
#+Title: Two homes
#+FILETAGS: :house:upkeep:
#+date: <2025-03-04 Tue>

Both are old.
* Lisbon flat
** TODO [#A] The /old/ [[https://example.org][boiler]] [1/2]   :gas:
SCHEDULED: <2026-03-01 Sun>
Serviced each October.
#+BEGIN_SRC text
* no headline
#+end_src
*bold* isn't one either.
** DONE Stamps
* Whitby cottage
#+TITLE: Too late
"""
LATEX = r"""\documentclass{article}
\newcommand{\mine}[1]{%
  \section{#1}}
\title[Short]{On G\"odel's\\
  theorem\thanks{Paid for {by} nobody.}}
\begin{document}
\section*{The \emph{first} 5\% \label{a}} % of it
\label{first}
\subsection{Erd\H{o}s}
Text.
% \section{A comment}
\begin{verbatim}
\section{Verbatim} "say \"a\""
\end{verbatim}
\iffalse
\section{Disabled}
\fi
\section{Last} Text.
"""
ASCIIDOC = """\
= The *guide*
Anna Lee <anna@example.org>
:revdate: 2025-03-04
:keywords: house, upkeep

Before.

[[boiler]]
== Boiler
Text.

[source]
----
== no heading
----

=== Pressure ===
Text.

Bins
----
Text.
"""


def outline(name, text):
    return [(each.line, " > ".join(each.place.headings) if each.place else "") for each in passages_in(name, text)]


def test_org():
    assert outline("a.org", ORG) == [
        (1, "Two homes"),
        (9, "Two homes > Lisbon flat > The old boiler"),
        (17, "Two homes > Lisbon flat > Stamps"),
        (18, "Two homes > Whitby cottage"),
    ]


def test_latex():
    title = "On Gödel's theorem"
    expected = [(1, ""), (4, title), (7, f"{title} > The first 5% > Erdős"), (18, f"{title} > Last")]
    assert outline("a.tex", LATEX) == expected
    assert r'"say \"a\""' in passages_in("a.tex", LATEX)[2].text


def test_latex_accents():
    written = r"M{\"u}ller Stra\ss e gar\c{c}on na\"{\i}ve \v Ste\v{c}ek {\o}l \\u a \verb|\'e| \dots \item {\'Etat}"
    expected = r"Müller Straße garçon naïve Šteček øl \\u a \verb|\'e| \dots \item {État}"
    assert passages_in("a.bib", written)[0].text == expected


def test_asciidoc():
    expected = [(1, ""), (8, " > Boiler"), (17, " > Boiler > Pressure"), (20, " > Bins")]
    assert outline("a.adoc", ASCIIDOC) == [(line, f"The guide{below}") for line, below in expected]


@pytest.mark.parametrize(("name", "text"), [("a.org", ORG), ("a.tex", LATEX), ("a.adoc", ASCIIDOC)])
def test_arrival_line_ends_and_encoding_do_not_matter(name, text):
    whole = passages_in(name, text)
    assert read_in_steps(name, text, 7) == whole
    assert passages_in(name.upper(), text.replace("\n", "\r\n").encode("utf-16")) == whole


def test_tags_and_dates_filter_notes(app, docs):
    write(docs / "a.org", ORG)
    write(docs / "b.adoc", ASCIIDOC)
    write(docs / "c.tex", LATEX)
    app.index(docs)
    assert {item.name for item in app.api().items(query="tag:upkeep after:2025-03 before:2025-04").items} == {
        "a.org",
        "b.adoc",
    }
