"""Wording that many messages share."""


def count_of(number: int, noun: str) -> str:
    """As in "1 seed" and "1,200 seeds"."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"
