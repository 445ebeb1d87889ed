"""Plugins load only when asked for, and a bad one is named while the others work."""

import pickle
import sys

import cloudpickle
import pytest

import causaltoolkit as toolkit
from causaltoolkit import OptionError, PluginError, registry
from causaltoolkit.cli import main
from causaltoolkit.testing import linked_frame

GOOD = """
from causaltoolkit import Evidence, MethodInfo, hookimpl

@hookimpl
def describe():
    return MethodInfo("mine", "Links everything.")

@hookimpl
def find_evidence(pairs):
    return Evidence(links=pairs)
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lays out a distribution that announces one method, as an installer would."""

    def lay_out(package, name, source):
        (tmp_path / f"{package}.py").write_text(source)
        record = tmp_path / f"{package}-1.0.dist-info"
        record.mkdir()
        (record / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n")
        (record / "entry_points.txt").write_text(f"[{registry.GROUP}]\n{name} = {package}\n")
        monkeypatch.syspath_prepend(tmp_path)
        registry._announced.cache_clear()

    yield lay_out
    registry._announced.cache_clear()
    for module in tmp_path.glob("*.py"):
        sys.modules.pop(module.stem, None)


def test_names_ignore_case_and_dashes_and_a_typo_gets_the_nearest():
    assert registry.get("GC-VAR") is registry.get("gcvar") is registry.get("gc_var")
    with pytest.raises(OptionError, match="Did you mean 'sigc_tri'"):
        registry.get("sigc_trio")


def test_a_plugin_is_imported_only_when_asked_for(install):
    install("lazy", "mine", GOOD)
    toolkit.run("gc_var", linked_frame())
    assert "mine" in toolkit.methods() and "lazy" not in sys.modules
    assert toolkit.run("mine", linked_frame()).direction("x", "y") == "<->"


@pytest.mark.parametrize(
    ("source", "fault"),
    [
        ("import not_installed", "No module named 'not_installed'"),
        ("raise SystemExit('no licence')", "no licence"),
        ("", "no function describe"),
        (GOOD.replace("def find_evidence", "def find_evidense"), "find_evidense"),
        (GOOD.replace("(pairs)", "(pears)"), "pears"),
        (GOOD.replace('"mine"', '"other"'), "describes itself as 'other'"),
        (GOOD.replace("return MethodInfo", "return "), "not a MethodInfo"),
        (GOOD.replace('thing."', 'thing.", {"alpha": 1}'), "'alpha' repeats a shared one"),
    ],
)
def test_a_broken_plugin_is_named_and_the_others_work(install, capsys, source, fault):
    install("broken", "mine", source)
    with pytest.raises(PluginError, match=f"(?s)'mine'.*broken.*{fault}"):
        toolkit.run("mine", linked_frame())
    assert toolkit.run("gc_var", linked_frame(seed=1)).direction("x", "y") == "->"
    assert main(["methods"]) == 0
    listed, warned = capsys.readouterr()
    assert "gc_var" in listed and fault in warned


def test_a_plugin_cannot_take_a_built_ins_name(install, monkeypatch):
    monkeypatch.setattr(registry, "_loaded", {})
    install("aaa_usurper", "GC-var", GOOD.replace("mine", "gc_var"))
    result = toolkit.run("gc_var", linked_frame(seed=1))
    assert result.direction("x", "y") == "->" and toolkit.methods().count("gc_var") == 1
    assert any("aaa_usurper" in note and "passed over" in note for note in result.notes)
    assert any("aaa_usurper" in fault for fault in registry.survey()[1])


def test_register_refuses_a_taken_name_but_not_a_new_definition(method):
    with pytest.raises(PluginError, match="'GC-VAR' is taken"):
        method("GC-VAR")
    stale, fresh = method(), method()
    toolkit.run("probe", linked_frame())
    assert fresh and not stale

    class Another(type(registry.get("probe").plugin)):
        pass

    with pytest.raises(PluginError, match="'probe' is taken"):
        toolkit.register(Another)


def test_methods_travel_to_workers(method):
    method()
    for name in ("probe", "gc_var"):
        assert pickle.loads(cloudpickle.dumps(registry.get(name))).info == registry.get(name).info
