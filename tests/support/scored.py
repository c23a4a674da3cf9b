"""Made-up rows of a scored table."""


def scored(probability, **cells):
    flag = None if probability is None else int(probability >= 0.5)
    verdict = {"sarcasm_probability": probability, "sarcasm_predicted": flag}
    return {"text": "the day"} | cells | verdict


def word(number):
    """Another one for each number, of letters alone."""
    return "".join(chr(97 + int(digit)) for digit in f"{number:04}")
