"""The way from a symptom to the causes behind it.

`table` says which detectors look at which symptom. Where one symptom has many possible causes, a `why_` function here
narrows it down, asks the detectors in `causes`, and chains their answers. The links then go to `findings`.
"""
