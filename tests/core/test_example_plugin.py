"""The example plugin, installed by pip into a new environment, is a method like any other."""

import os
import site
import subprocess
import sysconfig
import venv
from pathlib import Path

import pandas as pd

import causaltoolkit as toolkit
from causaltoolkit.testing import linked_frame

EXAMPLE = Path(__file__).parents[2] / "plugins" / "example"


def test_the_example_plugin_installs_and_works_everywhere(tmp_path):
    # The new environment borrows this one's libraries, so that nothing is downloaded.
    home = tmp_path / "environment"
    venv.create(home, symlinks=os.name != "nt")
    folders = sysconfig.get_paths("venv", {"base": str(home), "platbase": str(home)})
    borrowed = "".join(f"import site; site.addsitedir({folder!r})\n" for folder in site.getsitepackages())
    Path(folders["purelib"], "borrowed.pth").write_text(borrowed)

    def python(*words):
        command = [Path(folders["scripts"], "python"), "-m", *words]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    python("pip", "install", "--no-deps", "--no-index", "--no-build-isolation", EXAMPLE)
    assert "ccm" not in toolkit.methods()
    assert "Convergent cross mapping" in python("causaltoolkit", "methods")

    linked_frame().to_csv(tmp_path / "data.csv", index=False)
    assert "x -> y (lag 1" in python(
        "causaltoolkit", "run", "data.csv", "--method", "ccm", "--dimension", "2"
    )

    python("causaltoolkit", "compare", "data.csv", "--methods", "ccm,gc_var", "--out", "agreed.csv")
    assert pd.read_csv(tmp_path / "agreed.csv").loc[0, ["cause", "ccm"]].tolist() == ["x", True]

    (tmp_path / "truth.csv").write_text("cause,effect\nx,y\n")
    assert "ccm" in python(
        "causaltoolkit.bench", "--data", "data.csv", "--truth", "truth.csv", "--methods", "ccm"
    )

    # Its own tests, which include causaltoolkit.testing.
    assert " passed" in python(
        "pytest", "-q", "-p", "no:cacheprovider", "-c", EXAMPLE / "pyproject.toml", EXAMPLE / "tests"
    )
