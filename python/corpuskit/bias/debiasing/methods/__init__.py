"""The debiasing methods. Each maps a `DebiasingContext` to a `VectorTransform`."""
