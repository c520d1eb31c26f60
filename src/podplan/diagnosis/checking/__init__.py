"""Tries what a cluster will go through sooner or later, so that a user need not know which drain to rehearse.

`survey` is the way in. It lists the `trials`, has `running` run them, keeps the symptoms of `relevance`, and has
`gathering` find their causes. For an apply, `comparing` keeps what is new or worse. The findings go to `report`, and
through `fix_cases` to `diagnosis.fixes`.
"""
