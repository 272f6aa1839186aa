"""Break real servers, and mend them with the first fix that Firstfault prints. See docs/lab.md."""

import argparse
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from knowledgebase import loader
from tests.lab import deployment, install, isolation, records
from tests.lab.scenario import LabError, select
from tests.lab.servers import SERVERS
from tests.lab.worker import Job, Outcome

HISTORY = install.CACHE / "history.jsonl"


def parse_arguments():
    parser = argparse.ArgumentParser(prog="make lab", description=__doc__)
    parser.add_argument("names", nargs="*", help="a server, an entry, or a part of entries' names")
    parser.add_argument("--quick", action="store_true", help="only the files that CI runs")
    parser.add_argument("--jobs", type=int, default=2, help="files to run side by side (2)")
    parser.add_argument("--keep", action="store_true", help="report and keep what passes, too")
    parser.add_argument("--no-namespaces", action="store_true", help="as where Linux allows none")
    parser.add_argument("--history", action="store_true", help="count how fixes did when first run")
    return parser.parse_args()


def run_scenario(scenario, installation, isolated, keep):
    wheels = [install.wheels(each) for each in scenario.packages]
    started = time.monotonic()
    folder = Path(tempfile.mkdtemp(prefix="lab-"))
    env = deployment.prepare(folder, scenario, installation, wheels, isolated)
    job = Job(scenario=scenario, env=env, isolated=isolated)
    (folder / "job.json").write_text(job.model_dump_json())
    isolation.run_worker(folder, SERVERS[scenario.server].ports, isolated)
    if not (folder / "outcome.json").exists():
        raise LabError(f"The lab itself stopped during {scenario.id}. See {folder}.")
    outcome = Outcome.model_validate_json((folder / "outcome.json").read_text())
    records.add_to_history(HISTORY, scenario, outcome)
    line = f"{scenario.id} ({time.monotonic() - started:.0f} s)"
    details = f"\n{outcome.report}\n--- kept in {folder}\n"
    if outcome.failed_step:
        print(f"FAILED {line} at {outcome.failed_step}: {outcome.reason}{details}", flush=True)
    else:
        print(f"passed {line}{details * keep}", flush=True)
        if not keep:
            shutil.rmtree(folder)
    return outcome


def run_all(args):
    files = select(args.names, args.quick)
    isolated = not args.no_namespaces and isolation.has_namespaces()
    servers = sorted({file[0].server for file in files})
    installations = {server: install.installation(server) for server in servers}
    paths = {path.stem: path for path in loader.entry_paths()}

    def run_file(scenarios):
        slug, server = scenarios[0].entry, scenarios[0].server
        if not isolated and any(each.needs_namespaces for each in scenarios):
            print(f"skipped {slug}: it needs namespaces", flush=True)
            return []
        entry = loader.load_entry(paths[slug]) if slug in paths else None
        outcomes = [
            run_scenario(each, installations[server], isolated, args.keep) for each in scenarios
        ]
        if entry:
            records.write_record(entry, server, installations[server], outcomes)
        return outcomes

    with ThreadPoolExecutor(args.jobs if isolated else 1) as pool:
        outcomes = [outcome for each in pool.map(run_file, files) for outcome in each]
    failed = sum(bool(outcome.failed_step) for outcome in outcomes)
    print(f"{len(outcomes) - failed} passed, {failed} failed")
    return int(failed > 0 or not outcomes)


def main():
    args = parse_arguments()
    if args.history:
        for outcome, count in records.first_outcomes(HISTORY).most_common():
            print(f"{count:4} {outcome}")
        return 0
    try:
        return run_all(args)
    except LabError as error:
        print(error, file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
