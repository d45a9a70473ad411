"""The atlas as a static site: an index, and a page for each fit."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from benchmark_suite.core.document import plus_minus
from benchmark_suite.fusion.files.reading import Product
from benchmark_suite.fusion.inference.views import (
    View,
    distribution_view,
    log_slope_view,
    s_factor_view,
    value_view,
)

from . import drawing
from .drawing import Canvas
from .survey import AtlasFit, Survey

INDEX, TABLE, STYLE = "index.html", "atlas.csv", "atlas.css"
NAMES = (INDEX, TABLE, STYLE, "fit-*.html")
SURE_HEIGHT = 0.03  # the relative error up to which a height is compared with the systematics
MARGIN = 0.03  # of a plot's range of energies, on either side


class Comparison(NamedTuple):
    """A fitted height over the `systematic` one (MeV). It is `whole` if all fusion was counted."""

    page: str
    name: str
    systematic: float
    ratio: float
    error: float
    whole: bool


def site(found: Survey, fitter: str) -> dict[str, bytes]:
    """Each file's content. All text is escaped."""
    here = Path(__file__).parent
    templates = Environment(
        loader=FileSystemLoader(here),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"plus_minus": plus_minus, "frame": drawing, "fitter": fitter}
    pages = dict(zip(_page_names(found.fits), found.fits, strict=True))
    texts = {
        name: templates.get_template("fit.html").render(
            fit=fit, panels=[(view, _canvas(view)) for view in _views(fit)]
        )
        for name, fit in pages.items()
    }
    compared = [one for name, fit in pages.items() if (one := _comparison(name, fit))]
    ratios = [one.ratio for one in compared if one.whole]
    provenances = [fit.table.provenance for fit in found.fits] + [one.provenance for one in found.refusals]
    texts[INDEX] = templates.get_template(INDEX).render(
        pages=pages,
        refusals=found.refusals,
        compared=compared,
        canvas=_systematics_canvas(compared) if compared else None,
        quantiles=np.quantile(ratios, [0.16, 0.5, 0.84]).tolist() if ratios else None,
        from_exfor=any(provenance.credit for provenance in provenances),
    )
    return {name: text.encode() for name, text in texts.items()} | {STYLE: (here / STYLE).read_bytes()}


def _page_names(fits: Sequence[AtlasFit]) -> list[str]:
    """Safe in an address, and different even where the file system ignores case."""
    names: dict[str, str] = {}
    for fit in fits:
        stem = re.sub(r"[^A-Za-z0-9-]+", "_", fit.table.provenance.label or fit.table.name)[:80]
        name = f"fit-{stem}-{len(names)}.html" if f"fit-{stem}.html".lower() in names else f"fit-{stem}.html"
        names[name.lower()] = name
    return list(names.values())


def _views(fit: AtlasFit) -> list[View]:
    data, estimate, system = fit.findings.data, fit.findings.estimate, fit.table.provenance.system
    views = [distribution_view(data, estimate), value_view(data, estimate)]
    if not data.quasi_elastic:
        views.append(log_slope_view(data, estimate, system))
        views += [s_factor_view(data, estimate, system)] if system else []
    return views


def _canvas(view: View) -> Canvas:
    energy = np.concatenate([view.points.energy, view.curve.energy if view.curve else []])
    margin = MARGIN * np.ptp(energy) or 1.0
    return Canvas.of(
        [energy.min() - margin, energy.max() + margin], list(view.limits), log_y=view.logarithmic
    )


def _comparison(page: str, fit: AtlasFit) -> Comparison | None:
    provenance, (height, error) = fit.table.provenance, fit.findings.parameters["height_MeV"]
    if not (provenance.system and fit.findings.spans_barrier and error < SURE_HEIGHT * height):
        return None
    systematic = provenance.system.barrier_height
    whole = provenance.product is not Product.QUASI_ELASTIC and not fit.table.cautions
    return Comparison(
        page,
        f"{provenance.system}, {fit.table.name}",
        systematic,
        height / systematic,
        error / systematic,
        whole,
    )


def _systematics_canvas(compared: Sequence[Comparison]) -> Canvas:
    heights = [one.systematic for one in compared]
    reach = max(abs(one.ratio - 1) + one.error for one in compared)
    return Canvas.of([min(heights) / 1.2, max(heights) * 1.2], [0.99 - reach, 1.01 + reach], log_x=True)
