"""The kinds of panel that the dashboard uses. `queries` maps a legend to its PromQL."""

from string import ascii_uppercase

from grafana_foundation_sdk.builders import common, dashboard, heatmap, prometheus, stat, timeseries
from grafana_foundation_sdk.models.common import (
    BigValueGraphMode,
    BigValueTextMode,
    DataSourceRef,
    VisibilityMode,
)
from grafana_foundation_sdk.models.dashboard import Threshold, ThresholdsMode
from grafana_foundation_sdk.models.heatmap import HeatmapColorMode
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

SOURCE = DataSourceRef(type_val="prometheus", uid="${datasource}")
HALF, THIRD, QUARTER = 12, 8, 6


def targets(queries: dict[str, str]) -> list[prometheus.Dataquery]:
    return [
        prometheus.Dataquery().datasource(SOURCE).ref_id(letter).legend_format(legend).expr(query)
        for letter, (legend, query) in zip(ascii_uppercase, queries.items(), strict=False)
    ]


def graph(title: str, unit: str, queries: dict[str, str], span: int = THIRD) -> timeseries.Panel:
    return (
        timeseries.Panel()
        .title(title)
        .datasource(SOURCE)
        .targets([target.range() for target in targets(queries)])
        .unit(unit)
        .min(0)
        .show_points(VisibilityMode.AUTO)
        .legend(common.VizLegendOptions().show_legend(True))
        .span(span)
        .height(8)
    )


def figures(
    title: str, unit: str, queries: dict[str, str], span: int = THIRD, red_below: float = 0
) -> stat.Panel:
    """The present value of each series."""
    steps = [Threshold(value=None, color="red"), Threshold(value=red_below, color="green")]
    return (
        stat.Panel()
        .title(title)
        .datasource(SOURCE)
        .targets([target.instant() for target in targets(queries)])
        .unit(unit)
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .text_mode(BigValueTextMode.VALUE_AND_NAME)
        .graph_mode(BigValueGraphMode.NONE)
        .thresholds(dashboard.ThresholdsConfig().mode(ThresholdsMode.ABSOLUTE).steps(steps))
        .span(span)
        .height(6)
    )


def latency_heatmap(title: str, buckets: str, span: int = HALF) -> heatmap.Panel:
    (target,) = targets({"{{le}}": buckets})
    return (
        heatmap.Panel()
        .title(title)
        .datasource(SOURCE)
        .with_target(target.range().format(PromQueryFormat.HEATMAP))
        .calculate(False)
        .color(
            heatmap.HeatmapColorOptions().mode(HeatmapColorMode.SCHEME).scheme("Oranges").steps(32)
        )
        .filter_values(heatmap.FilterValueRange().le(1e-9))
        .y_axis(heatmap.YAxisConfig().unit("s"))
        .max_data_points(120)
        .span(span)
        .height(8)
    )
