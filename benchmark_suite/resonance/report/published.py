"""The figures of "Validating Automated Resonance Evaluation with Synthetic Data", at 500 cases a study."""

from collections.abc import Mapping
from dataclasses import dataclass

FITTERS = ("feature-bank", "aris", "start-from-true")  # the paper's IFB stage, pruning stage and SFT101

Row = tuple[float, float, float, float, float, float]  # a value and its error for each of FITTERS


@dataclass(frozen=True)
class Published:
    """One study's part of a table. Rows are keyed by statistic and metric, and begin with their unit."""

    table: int
    rows: Mapping[tuple[str, str], tuple[float, Row]]

    def value(self, statistic: str, metric: str, fitter: str) -> tuple[float, float]:
        """A figure and its error."""
        (unit, row), column = self.rows[statistic, metric], 2 * FITTERS.index(fitter)
        return unit * row[column], unit * row[column + 1]


# Table 1: one case before and after the spin of one level is corrected and the ladder refitted.
SPIN_EXAMPLE = {"eps_sigma": (13.16, 6.42), "eps_sf": (4.94e-7, 2.72e-7), "eps_psf": (3.63e-4, 0.35e-4)}

STUDIES = {
    "resonance/1.1-A": Published(4, {
        ("mean", "eps_sigma"): (1, (10.03, 0.82, 5.89, 0.52, 3.76, 0.32)),
        ("median", "eps_sigma"): (1, (2.67, 0.39, 1.6, 0.16, 0.91, 0.11)),
        ("mean", "eps_psf"): (1e-9, (1.32, 0.11, 1.88, 0.21, 1.91, 0.2)),
        ("median", "eps_psf"): (1e-10, (4.72, 0.44, 3.31, 0.56, 2.45, 0.64)),
        ("mean", "n_resonances"): (1, (22.03, 0.19, 3.28, 0.07, 2.79, 0.04)),
    }),
    "resonance/1.1-B": Published(5, {
        ("mean", "eps_sigma"): (1, (7.9, 0.61, 6.13, 0.56, 4.42, 0.47)),
        ("median", "eps_sigma"): (1, (2.01, 0.33, 1.42, 0.19, 0.89, 0.11)),
        ("mean", "eps_psf"): (1e-9, (1.29, 0.15, 1.81, 0.18, 1.76, 0.17)),
        ("median", "eps_psf"): (1e-10, (3.31, 0.45, 2.83, 0.65, 2.52, 0.45)),
        ("mean", "n_resonances"): (1, (19.37, 0.19, 3.18, 0.05, 2.74, 0.05)),
    }),
    "resonance/1.2-A": Published(6, {
        ("mean", "eps_sigma"): (1, (15.85, 1.17, 12.05, 0.88, 9.68, 0.87)),
        ("median", "eps_sigma"): (1, (5.38, 0.87, 3.15, 0.48, 1.41, 0.27)),
        ("mean", "eps_psf"): (1e-9, (5.68, 0.44, 5.4, 0.49, 6.13, 0.61)),
        ("median", "eps_psf"): (1e-10, (19.78, 1.42, 12.44, 2.03, 4.95, 1.12)),
        ("mean", "n_resonances"): (1, (26.67, 0.23, 3.58, 0.07, 2.79, 0.04)),
    }),
    "resonance/1.3-A": Published(6, {
        ("mean", "eps_sigma"): (1, (19.49, 1.59, 11.33, 0.94, 3.76, 0.32)),
        ("median", "eps_sigma"): (1, (4.89, 0.62, 2.8, 0.41, 0.91, 0.11)),
        ("mean", "eps_psf"): (1e-10, (10.72, 1.03, 9.37, 1.21, 19.11, 2.03)),
        ("median", "eps_psf"): (1e-10, (3.55, 0.31, 1.34, 0.2, 2.45, 0.64)),
        ("mean", "n_resonances"): (1, (22.18, 0.2, 3.18, 0.05, 2.79, 0.04)),
    }),
    "resonance/2.1-C": Published(7, {
        ("mean", "eps_sigma"): (1, (131.99, 15.4, 44.28, 5.14, 14.05, 1.08)),
        ("median", "eps_sigma"): (1, (31.88, 2.75, 12.86, 1.26, 5.52, 0.58)),
        ("mean", "eps_sf"): (1e-9, (9.7, 1.83, 13.88, 1.52, 8.65, 0.64)),
        ("mean", "eps_psf"): (1e-9, (2126.24, 195.64, 1259.6, 169.93, 6.77, 0.53)),
        ("median", "eps_psf"): (1e-9, (373.62, 67.52, 51.97, 8.25, 2.56, 0.3)),
        ("mean", "n_resonances"): (1, (57.98, 0.87, 5.95, 0.09, 5.77, 0.06)),
    }),
    "resonance/2.1-D": Published(7, {
        ("mean", "eps_sigma"): (1, (112.63, 11.78, 42.43, 5.3, 16.56, 3.14)),
        ("median", "eps_sigma"): (1, (32.76, 2.69, 11.27, 0.95, 4.52, 0.48)),
        ("mean", "eps_sf"): (1e-9, (11.14, 1.9, 12.45, 1.91, 7.34, 0.85)),
        ("mean", "eps_psf"): (1e-8, (219.59, 22.61, 163.22, 21.96, 1.18, 0.56)),
        ("median", "eps_psf"): (1e-9, (262.89, 69.16, 59.51, 14.06, 1.87, 0.16)),
        ("mean", "n_resonances"): (1, (53.9, 0.82, 6.09, 0.09, 5.72, 0.06)),
    }),
    "resonance/2.2-C": Published(7, {
        ("mean", "eps_sigma"): (1, (160.73, 16.98, 77.57, 7.26, 24.14, 1.87)),
        ("median", "eps_sigma"): (1, (43.23, 5.43, 27.49, 2.05, 7.71, 0.89)),
        ("mean", "eps_sf"): (1e-8, (1.98, 0.24, 2.69, 0.28, 2.13, 0.18)),
        ("mean", "eps_psf"): (1e-8, (227.38, 25.42, 185.35, 22.25, 1.4, 0.11)),
        ("median", "eps_psf"): (1e-9, (345.28, 69.85, 154.43, 18.3, 3.46, 0.63)),
        ("mean", "n_resonances"): (1, (64.72, 0.89, 7.27, 0.14, 5.77, 0.06)),
    }),
}  # fmt: skip
