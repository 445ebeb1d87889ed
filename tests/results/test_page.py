import html
import json
import os
import re
import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest

import causaltoolkit as toolkit
from causaltoolkit.report.result_file import load_result

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
QUIET += " --disable-component-update --disable-sync"
# The report allows no script, so a second page frames it, on a phone's width, and reports what it holds.
INSPECTOR = """<iframe src="report.html" width="400" height="800"></iframe><pre></pre><script>
onload = () => {
  const page = frames[0].document, all = selector => [...page.querySelectorAll(selector)];
  document.querySelector("pre").textContent = JSON.stringify({
    injected: all("script, b, img").length,
    fetched: frames[0].performance.getEntriesByType("resource").map(entry => entry.name),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    pictures: all("figure svg").map(svg => svg.getBoundingClientRect().height),
    cells: all("#links td").map(cell => cell.innerText),
    labels: all("#heatmap text").map(text => text.textContent),
    sections: all("section").map(section => section.id),
  });
};
</script>"""


@pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium")
def test_the_report_in_a_browser(chain, awkward_names, tmp_path):
    names = [*awkward_names[:4], "降水量", "</svg><script>alert(1)</script>", "<img src=x>"]
    chain(names).save(tmp_path / "report.html")
    (tmp_path / "inspector.html").write_text(INSPECTOR)
    flags = [*QUIET.split(), f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/inspector.html"
        dom = subprocess.run([CHROMIUM, *flags, address], capture_output=True, timeout=120).stdout.decode()
        server.shutdown()
    seen = json.loads(html.unescape(re.search("<pre>(.*)</pre>", dom)[1]))
    assert (seen["injected"], seen["fetched"], seen["overflow"]) == (0, [], 0)
    assert len(seen["pictures"]) == 5
    assert min(seen["pictures"]) > 100
    assert set(names) <= set(seen["cells"])
    assert set(names[:5]) <= set(seen["labels"])
    assert seen["sections"] == [
        "findings",
        "responses",
        "links",
        "same-step",
        "series",
        "data",
        "meaning",
        "repeat",
    ]


def test_the_page_says_it_in_words_and_its_call_repeats_the_result(weather, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    weather.rename_axis("day").to_csv("it's.csv")
    result = toolkit.run("gc_var", "it's.csv", max_lag=3, alpha=0.01, columns=["rain", "river"])
    page = html.unescape(result.save("report.html").read_text())
    assert re.search(r"A lasting rise of 1 in rain raises river by 0.\d+ \(.+\), after 2 days", page)
    assert "One time step is 1 day." in page
    assert all(note in page for note in result.notes)
    assert f"<td>pandas</td><td>{pd.__version__}</td>" in page
    assert "http" not in page.replace("http-equiv", "")
    repeated = eval(re.search(r"toolkit\.run\(.*\)", page)[0])
    assert repeated.settings == result.settings
    assert repeated.scores.equals(result.scores)


def test_a_loaded_result_makes_a_page_without_the_series(result, tmp_path):
    loaded = load_result(result.save(tmp_path / "result.json"))
    assert "does not hold the series" in loaded.save(tmp_path / "report.html").read_text()
    with pytest.raises(toolkit.DataError, match="does not hold the series"):
        loaded.plot("series")
