"""Write the synthetic card transactions: ``python data/transactions.py``.

Thieves use a few devices on many accounts, and favour a few merchants. The amounts are a little
higher, but no column gives a fraud away: only what a row shares with earlier ones does.
"""

from pathlib import Path

import numpy as np
import pandas as pd

FRAUDS = 0.05


def transactions(count: int, days: int, seed: int = 0) -> pd.DataFrame:
    """Accounts, devices and merchants grow with ``count``."""
    rng = np.random.default_rng(seed)
    accounts, merchants, thieves = count // 10, count // 40, max(count // 250, 2)
    fraud, account = rng.random(count) < FRAUDS, rng.integers(accounts, size=count)
    devices = rng.permutation(accounts + thieves)
    stolen = rng.random(count) < np.where(fraud, 0.7, 0.005)
    device = devices[np.where(stolen, accounts + rng.integers(thieves, size=count), account)]
    shady = fraud & (rng.random(count) < 0.5)
    merchant = rng.integers(np.where(shady, max(merchants // 15, 1), merchants))
    seconds = np.sort(rng.integers(days * 86_400, size=count))
    return pd.DataFrame(
        {
            "transaction_id": [f"T{k + 1}" for k in range(count)],
            "time": pd.Timestamp("2025-03-01") + pd.to_timedelta(seconds, "s"),
            "account": [f"A{k}" for k in account],
            "device": [f"D{k}" for k in device],
            "merchant": [f"M{k}" for k in rng.permutation(merchants)[merchant]],
            "amount": rng.lognormal(3.5 + 0.4 * fraud, 1).round(2),
            "channel": rng.choice(["shop", "web", "app"], count),
            "is_fraud": fraud.astype(int),
        }
    )


def main() -> None:
    table, folder = transactions(3000, days=30), Path(__file__).parent
    tomorrow = table["time"] >= table["time"].max().normalize()
    table[~tomorrow].to_csv(folder / "transactions.csv", index=False, lineterminator="\n")
    unlabelled = table[tomorrow].drop(columns="is_fraud")
    unlabelled.to_csv(folder / "next_transactions.csv", index=False, lineterminator="\n")


if __name__ == "__main__":
    main()
