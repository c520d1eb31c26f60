"""From symptoms to root causes and verified fixes.

A run ends with symptoms, which say what went wrong but not why. `detection` takes each symptom to the detectors in
`causes`, which name the fault and propose `remedies`. `findings` merges their answers, `fixes` rehearses the remedies,
and `checking` does all this for many trials. The findings then go to `report`.
"""
