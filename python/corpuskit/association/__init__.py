"""Per-word gender association, estimated from the mentions of people in a corpus.

`job` counts contexts into the types of `counts`, `statistics` turns counts into scores, and
`tables` builds the result tables. `docs/gender-score.md` describes the method.
"""
