"""Programs that a developer may lack, and CI may not."""

import os
import shutil

import pytest


def program(name):
    if path := shutil.which(name):
        return path
    return (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name} is not on PATH")
