"""How often search puts a right runbook first: `python -m tests.benchmarks.search [-v]`."""

import argparse
import sys
from pathlib import Path

from knowledgebase.search import SearchIndex
from tests.support.entries import load_entries

QUERIES = Path(__file__).with_name("search_queries.tsv")
AMONG_FIRST_THREE = 0.9


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-v", action="store_true", help="list the queries that miss first place")
    verbose = parser.parse_args(list(arguments)).v
    entries = load_entries()
    index = SearchIndex(entries)
    places = {}
    for row in QUERIES.read_text().splitlines()[1:]:
        kind, query, answers = row.split("\t")
        found = [entry.slug for entry in index.search(query)]
        place = next((at for at, slug in enumerate(found, 1) if slug in answers.split()), 99)
        places.setdefault(kind, []).append(place)
        if verbose and place > 1:
            print(f"  {place:2} {query[:70]}: {' '.join(found[:2])}")
    places["all"] = [place for kind in places.values() for place in kind]
    for kind, each in places.items():
        print(
            f"Search over {len(entries)} entries, {kind}: first for {each.count(1)} of {len(each)},"
            f" among the first three for {sum(place <= 3 for place in each)}"
        )
    return int(sum(place <= 3 for place in places["all"]) < AMONG_FIRST_THREE * len(places["all"]))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
