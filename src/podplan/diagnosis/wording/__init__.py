"""The phrases that the sentences of causes and remedies are made of.

They sit here, below `report`, so that a cause can word itself. `report.wording` builds on them too.
"""
