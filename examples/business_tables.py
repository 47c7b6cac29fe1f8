"""Two generated business tables to try `tdgbench backtest` on: python examples/business_tables.py [FOLDER]"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd


def sales(rows: int = 60_000, shops: int = 300, products: int = 200, seed: int = 0) -> pd.DataFrame:
    """Units of a product sold in a shop on a day, over two years. Shops grow or shrink, and prices rise."""
    draw = np.random.default_rng(seed)
    day = np.sort(draw.integers(730, size=rows))
    shop, product = draw.integers(shops, size=rows), draw.integers(products, size=rows)
    size, growth = draw.normal(0, 0.5, shops), draw.normal(0.15, 0.2, shops)
    appeal, list_price = draw.normal(0, 0.6, products), draw.lognormal(1.5, 0.5, products)
    discount = draw.choice([0, 0.1, 0.25], rows, p=[0.8, 0.12, 0.08])
    dates = pd.Timestamp("2023-01-01") + pd.to_timedelta(day, "D")
    season = 0.25 * np.sin(2 * np.pi * day / 365) * draw.normal(1, 1, products)[product]
    rate = 2.5 + size[shop] + growth[shop] * day / 365 + appeal[product] + season + 2 * discount
    return pd.DataFrame(
        {
            "date": dates,
            "shop": [f"shop {index}" for index in shop],
            "product": [f"product {index}" for index in product],
            "price": (list_price[product] * (1 + 0.05 * day / 365) * (1 - discount)).round(2),
            "discount": discount,
            "units": draw.poisson(np.exp(rate + 0.3 * (dates.day_of_week >= 5))),
        }
    )


def fraud(rows: int = 80_000, merchants: int = 800, seed: int = 0) -> pd.DataFrame:
    """Card payments over a year, of which about 1 % are fraud. The merchants that fraud favours change slowly."""
    draw = np.random.default_rng(seed)
    moment = np.sort(draw.uniform(0, 365, rows))
    merchant = (merchants * draw.random(rows) ** 2).astype(int)
    country, device = (60 * draw.random(rows) ** 3).astype(int), draw.integers(4, size=rows)
    amount, account_days = draw.lognormal(3.5, 1, rows), draw.exponential(500, rows)
    early, late = draw.normal(size=(2, merchants))
    turn = np.pi / 2 * moment / 365
    risk = 1.2 * (np.cos(turn) * early[merchant] + np.sin(turn) * late[merchant]) + 0.7 * draw.normal(size=60)[country]
    risk += 0.8 * (np.log(amount) - 3.5) + 1.5 * (account_days < 30) + 1.2 * ((device == 3) & (moment % 1 < 0.25))
    risk += draw.logistic(size=rows)
    return pd.DataFrame(
        {
            "paid_at": (pd.Timestamp("2024-01-01") + pd.to_timedelta(moment, "D")).round("s"),
            "payment": [f"P{index:07}" for index in range(rows)],
            "merchant": [f"merchant {index}" for index in merchant],
            "country": [f"country {index}" for index in country],
            "device": np.array(["phone", "laptop", "tablet", "unknown"])[device],
            "amount": amount.round(2),
            "account_days": account_days.round(),
            "fraud": (risk > np.quantile(risk, 0.99)).astype(int),
        }
    )


if __name__ == "__main__":
    folder = Path(sys.argv[1] if sys.argv[1:] else ".")
    folder.mkdir(parents=True, exist_ok=True)
    for table in (sales, fraud):
        table().to_csv(path := folder / f"{table.__name__}.csv", index=False)
        print(path)
