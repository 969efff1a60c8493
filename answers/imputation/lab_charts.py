"""How the lab's charts look. They compute nothing: each draws the rows that it is given."""

from typing import Any

import altair as alt

from propgrade.lab.page import BLUE, GREEN, GREY, INK, ORANGE, chart, layer

X = alt.X("x:Q", title="x").scale(zero=False, nice=False).axis(grid=False)
Y = (
    alt.Y("y:Q", title="y")
    .scale(zero=False, nice=False)
    .axis(grid=False, titleAngle=0, titlePadding=14)
)
POWER = "datum.value == 1 ? 1 : datum.label"
# A filled point is the larger, so that it shows even on top of an observed one.
IS_FILLED = "1.2 * (datum.kind == 'filled')"
KINDS = ["observed", "filled", "hidden value"]


def cells(size: int, legend: alt.Legend | None) -> list[Any]:
    """Rows as points, inside a frame that keeps the axes still."""
    colour = alt.Stroke("kind:N", legend=legend).scale(domain=KINDS, range=[BLUE, ORANGE, GREY])
    shape = alt.Shape("kind:N", legend=legend).scale(
        domain=KINDS, range=["circle", "diamond", "M-.7,0H.7M0,-.7V.7"]
    )
    fill = alt.Fill("kind:N", legend=legend).scale(domain=KINDS, range=[BLUE, "#fff0", "#fff0"])
    return [
        layer("frame").mark_point(opacity=0, aria=False).encode(X, Y),
        layer("points")
        .mark_point(opacity=1, strokeWidth=2.5, size=alt.expr(f"{size} * (1 + {IS_FILLED})"))
        .encode(X, Y, colour, shape, fill),
    ]


@chart
def fit() -> Any:
    ends = {"x2": "x2:Q", "y2": "y2:Q"}
    return alt.layer(
        layer("fitted_on").mark_circle(size=950, color=GREEN, opacity=0.18).encode(X, Y),
        layer("line").mark_rule(color=GREEN, strokeWidth=3).encode(X, Y, **ends),
        layer("moves")
        .mark_rule(color=ORANGE, strokeWidth=2, strokeDash=[4, 3])
        .encode(X, Y, **ends),
        layer("moves").mark_circle(color=ORANGE, size=45, opacity=0.6).encode(X, Y),
        *cells(190, alt.Legend(symbolSize=150, symbolStrokeWidth=2.5)),
        layer("points")
        .transform_filter("datum.row")
        .mark_text(dx=-17, dy=-17, color=GREY, fontSize=15)
        .encode(X, Y, text="row:N"),
    ).properties(width=570, height=290)


@chart
def changes() -> Any:
    x = alt.X("round:Q", title="Round").scale(domainMin=0).axis(tickMinStep=1, format="d")
    y = alt.Y("change:Q", title=None).scale(type="log").axis(format=".0e", labelExpr=POWER)
    limit = layer("tolerance")
    return alt.layer(
        layer("rounds").mark_point(opacity=0, aria=False).encode(x, y),
        limit.mark_rule(strokeDash=[5, 4], color=GREY).encode(y),
        limit.mark_text(x=6, dy=-10, align="left", color=GREY).encode(y, text="text:N"),
        layer("rounds").mark_line(color="#c3cad4", strokeWidth=2).encode(x, y),
        layer("done").mark_line(color=INK, strokeWidth=2.5).encode(x, y),
        layer("done").mark_circle(color=INK, size=80, opacity=1).encode(x, y),
    ).properties(width=350, height=315)


@chart
def method() -> Any:
    return alt.layer(*cells(95, None)).properties(width=320, height=110)
