import re
import subprocess
import sys

from support import COMMAND, ROOT


def test_the_python_example_and_then_the_cpp_one(tmp_path):
    model = tmp_path / "digits.onnx"
    printed = subprocess.check_output(
        [sys.executable, ROOT / "examples/digits.py", model], text=True
    )
    right, difference = re.search(r"(\S+)% are right.* within (\S+)", printed).groups()
    assert float(right) > 95
    assert float(difference) < 1e-5

    read_digit = COMMAND.resolve().with_name("read_digit")
    assert subprocess.check_output([read_digit, model], text=True).startswith("It is a 7,")


def test_the_network_learns():
    printed = subprocess.check_output([sys.executable, ROOT / "examples/train_mlp.py"], text=True)
    assert float(printed.split()[-1]) > 0.95
