"""`thuds simulate`: a seeded shop's order lines, as CSV on standard output."""

from argparse import ArgumentParser, Namespace

from miner import simulate
from miner.cli.console import write
from miner.errors import QueryError


def add_options(parser: ArgumentParser) -> None:
    parser.epilog = "Example: thuds simulate --baskets 50000 | thuds mine - --batch 1w --min-items 2"
    parser.add_argument("--baskets", type=int, required=True, metavar="N", help="How many orders")
    parser.add_argument("--items", type=int, metavar="N", help="Products on sale (default: the scenario's)")
    parser.add_argument("--basket-size", type=float, metavar="X", help="Mean items an order (default: the scenario's)")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="The same seed gives the same lines")
    described = f"One of {', '.join(simulate.SCENARIOS)} (default seasonal)"
    parser.add_argument("--scenario", default="seasonal", metavar="NAME", help=described)


def run(args: Namespace) -> None:
    if args.baskets < 1:
        raise QueryError("baskets", f"must be at least 1, not {args.baskets}")
    shop = simulate.Shop(scenario=args.scenario, items=args.items, basket_size=args.basket_size, seed=args.seed)
    for lines in shop.csv(args.baskets):
        write(lines)
