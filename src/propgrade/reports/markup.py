"""The templates, and the one way in which Markdown becomes HTML."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from propgrade.reports.feedback import UNDECIDED
from propgrade.reports.wording import counted, one_line, out_of, plain
from propgrade.results.records import rounded

TEMPLATES = Path(__file__).with_name("templates")


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


@cache
def asset(name: str) -> Markup:
    return Markup((TEMPLATES / name).read_text(encoding="utf-8"))


def statement_html(statement: str) -> Markup:
    """Raw HTML stays text, and a picture gives way to its description, so nothing is fetched."""
    markdown = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    markdown.add_render_rule("image", _description)
    tokens = markdown.parse(statement)
    for token in tokens:
        if token.level == 0 and token.nesting == 1:
            token.attrSet("dir", "auto")
        # A block's direction is then that of its words, even where it opens with code.
        for child in token.children or ():
            if child.type == "code_inline":
                child.attrSet("dir", "ltr")
    return Markup(markdown.renderer.render(tokens, markdown.options, {}))


def _description(_: object, tokens: Sequence[Token], index: int, *__: Any) -> str:
    return str(escape(f"[{tokens[index].content}]"))


def _prose(text: str) -> Markup:
    """Laws and messages put code between backticks. No other Markdown applies to them."""
    pieces = text.split("`")
    if len(pieces) % 2 == 0:
        return escape(text)
    code = Markup('<code dir="ltr">{}</code>')
    return Markup().join(code.format(piece) if i % 2 else piece for i, piece in enumerate(pieces))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(asset=asset, counted=counted, out_of=out_of, UNDECIDED=UNDECIDED)
    environment.filters.update(one_line=one_line, plain=plain, prose=_prose, rounded=rounded)
    return environment
