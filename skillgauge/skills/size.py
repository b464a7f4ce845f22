"""How many tokens a text takes, where no tokenizer of the model is at hand."""


def estimated_tokens(text: str) -> int:
    """By rule of thumb: four letters, or one Chinese character, to a token."""
    plain = len(text.encode("ascii", errors="ignore"))
    return round(plain / 4 + len(text) - plain)
