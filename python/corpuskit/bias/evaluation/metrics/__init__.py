"""The metrics. Each maps an `EvaluationContext` to `MetricResult`s, the rows of `evaluate`."""
