"""Starts the native command, which lies in the package beside the library that it needs."""

import os
import sys
from pathlib import Path


def main() -> None:
    """Replaces this process with the command."""
    os.execv(Path(__file__).with_name("braze"), ["braze", *sys.argv[1:]])
