"""`side_by_side`: the wide layout of the results of `evaluate`."""

import polars as pl

from corpuskit.runtime.forking import validate_fork_safety


def side_by_side(results: pl.DataFrame) -> pl.DataFrame:
    """Pivot the rows of `evaluate` to `metric test better` and a text column per file and method.

    Each WEAT has a second row with its two-sided p-value. `*` marks a value whose `overlap` is at
    least 0.5, and `+` one with a smaller nonzero `overlap`.
    """
    validate_fork_safety()
    has_many_files = results["vectors"].n_unique() > 1
    has_many_methods = results["method"].n_unique() > 1
    wide_rows: dict[tuple[str, str], dict[str, str | None]] = {}
    columns: dict[str, None] = {}
    for row in results.iter_rows(named=True):
        column = " ".join(
            [row["vectors"]] * (has_many_files or not has_many_methods)
            + [row["method"]] * has_many_methods
        )
        columns[column] = None
        marker = "" if not row["overlap"] else "*" if row["overlap"] >= 0.5 else "+"
        value_text = row["answer"] if row["value"] is None else f"{row['value']:z.3f}{marker}"
        cells = [(row["metric"], row["better"], value_text)]
        if row["p_two_sided"] is not None:
            p_value_text = f"{row['p_two_sided']:.4f}" if row["p_two_sided"] >= 1e-4 else "<0.0001"
            cells.append((f"{row['metric']} p", "over 0.05 is chance", p_value_text))
        for metric, interpretation, cell in cells:
            test, error_message = row["test"], None if cell else row["note"]
            wide_row = wide_rows.setdefault((metric, test), {"metric": metric, "test": test})
            wide_row["better"] = interpretation or wide_row.get("better") or error_message
            wide_row[column] = cell
    schema = dict.fromkeys(["metric", "test", "better", *columns], pl.String)
    metric_order = list(dict.fromkeys(metric for metric, _ in wide_rows))
    sorted_rows = sorted(
        wide_rows.values(), key=lambda wide_row: metric_order.index(wide_row["metric"] or "")
    )
    return pl.DataFrame(sorted_rows, schema=schema)
