"""Train the cells of the results tables, and write the tables and the plot into the docs.

Finished cells are skipped, a killed one resumes, and several copies of this script can share the work.
The data lies under $MMPOSE_SEMI_DATA.
"""

import argparse
import fcntl
import re
import subprocess
import sys
from pathlib import Path

from benchmarks.result_tables import write_docs
from benchmarks.results import MINUTES, ROOT, store, stored
from experiments import TABLES, TIMED_TABLES, Cell


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"of {', '.join(TABLES)} (default: all)")
    parser.add_argument("--only", default="", help="run only the cells whose names match this regular expression")
    parser.add_argument("--list", action="store_true", help="print the cells that are still to run")
    parser.add_argument("--docs", action="store_true", help="only write the docs from the stored results")
    parser.add_argument("--time", action="store_true", help="only time the rows, on a machine that is idle")
    parser.add_argument("--work-dir", type=Path, default=ROOT / "work_dirs/reproduce")
    parser.add_argument("--cell", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if unknown := set(args.tables) - set(TABLES):
        parser.error(f"no table is named {unknown.pop()}")
    cells = {cell.name: cell for table in args.tables or TABLES for cell in TABLES[table]}
    if args.cell:
        _run_here(cells[args.cell], args.work_dir)
        return
    if args.time:
        _time_rows(args.work_dir / "timing")
    failed = []
    for name in () if args.docs or args.time else cells:
        if re.search(args.only, name) and name not in stored():
            print(name, flush=True)
            if not args.list and not _run_in_new_process(name, args.work_dir):
                failed.append(name)
    if not args.list:
        write_docs()
    if failed:
        sys.exit(f"These cells failed; see output.txt in their folders under {args.work_dir}: {', '.join(failed)}")


def _run_in_new_process(name: str, work_dir: Path) -> bool:
    (work_dir / name).mkdir(parents=True, exist_ok=True)
    with (work_dir / name / "output.txt").open("a") as output:
        try:
            fcntl.flock(output, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True  # another copy is at it
        command = [sys.executable, __file__, "--cell", name, "--work-dir", str(work_dir)]
        return subprocess.run(command, stdout=output, stderr=output).returncode == 0


def _time_rows(work_dir: Path) -> None:
    from benchmarks.measuring import hardware
    from benchmarks.time_cell import estimate_minutes

    cells = {cell.timing: cell for table in TIMED_TABLES for cell in TABLES[table]}
    minutes = {name: round(estimate_minutes(cell, work_dir), 2) for name, cell in cells.items()}
    store(MINUTES, dict(hardware=hardware(), **minutes))


def _run_here(cell: Cell, work_dir: Path) -> None:
    from benchmarks.run_cell import run_cell

    store(cell.name, run_cell(cell, work_dir))


if __name__ == "__main__":
    main()
