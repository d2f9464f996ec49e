import os
from pathlib import Path

# The tests run side by side, where the spinning threads of NumPy's BLAS slow them down badly.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["BRAZE_CACHE"] = ""  # The tests of the cache give it a folder.
# The hub's client overflows on a wait of years, which is how some machines spell "no limit".
if int(os.environ.get("HF_HUB_ETAG_TIMEOUT", 0)) > 600:
    os.environ["HF_HUB_ETAG_TIMEOUT"] = "600"

PASSING = Path(__file__).parent / "node_tests" / "passing.txt"


def pytest_addoption(parser):
    parser.addoption(
        "--update-passing", action="store_true", help=f"add passing node tests to {PASSING.name}"
    )


def pytest_terminal_summary(terminalreporter, config):
    if not config.getoption("--update-passing") or hasattr(config, "workerinput"):
        return
    before = set(PASSING.read_text().split())
    passed = [report.nodeid for report in terminalreporter.stats.get("passed", [])]
    after = before | {name[:-1].split("[")[1] for name in passed if "::test_node[" in name}
    PASSING.write_text("".join(f"{name}\n" for name in sorted(after)))
    terminalreporter.write_line(f"{PASSING.name}: {len(after)} tests, {len(after - before)} new")
