"""The clauses about rejections, symptoms and node templates that the sentences of causes are made of.

They sit here, below `report`, so that a cause can word itself. `report.wording` builds on them too.
"""
