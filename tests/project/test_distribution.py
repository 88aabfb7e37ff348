import os
import pty
import runpy
import select
import shutil
import subprocess
import sys
import zipfile

import pytest
from support import BATTERY, ROOT, wait_for, write

TYPED = {"que": "query", "query x --per": "--per-file", "query x --mode sem": "semantic", "index fol": "folder"}


def test_generated_files_are_current():
    for path, text in runpy.run_path(ROOT / "docs" / "generate.py")["generated"]().items():
        assert path.read_text() == text, f"{path.name} is out of date: run python docs/generate.py"


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_tab_completes_in_the_real_shell(shell, tmp_path):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    (tmp_path / "folder").mkdir()
    scripts, ran = ROOT / "completions", write(tmp_path / "ran", "")
    write(tmp_path / "bin" / "hsearch", f'#!/bin/sh\necho "$@" >> "{ran}"\n').chmod(0o755)
    environment = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", "HOME": str(tmp_path), "TERM": "xterm"}
    if shell == "fish":  # It can be asked what Tab would offer.
        for typed, word in TYPED.items():
            command = ["fish", "-N", "-c", f"source '{scripts}/hsearch.fish'; complete -C 'hsearch {typed}'"]
            assert (
                subprocess.check_output(command, text=True, cwd=tmp_path, env=environment).split()[0].rstrip("/")
                == word
            )
        return
    command, setup = {
        "bash": (["bash", "--norc", "-i"], f"source '{scripts}/hsearch.bash'"),
        "zsh": (["zsh", "-f", "-i"], f"fpath=('{scripts}' $fpath); autoload -U compinit; compinit -u -D"),
    }[shell]
    ours, theirs = pty.openpty()

    def have_run():
        while select.select([ours], [], [], 0)[0]:
            os.read(ours, 4096)
        return [line.split()[-1].rstrip("/") for line in ran.read_text().splitlines()]

    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    with subprocess.Popen(command, cwd=tmp_path, env=environment, start_new_session=True, **streams) as process:
        try:
            os.write(ours, (setup + "\n" + "".join(f"hsearch {typed}\t\n" for typed in TYPED)).encode())
            wait_for(lambda: len(have_run()) == len(TYPED), 20)
        finally:
            process.kill()
    assert have_run() == list(TYPED.values())


def test_a_wheel_built_without_the_links_does_the_main_job(engine, docs, tmp_path):
    source = tmp_path / "source"
    for name in ("hare_cli", "engines", "kernels"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("engines", "kernels", "__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", "NOTICE"):
        shutil.copy(ROOT / name, source)
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation"], cwd=source, check=True, capture_output=True
    )
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        wheel.extractall(site := tmp_path / "site")
    assert {path.name.partition("-")[0] for path in site.iterdir()} == {"hare_cli", "hsearch"}
    assert len(list(site.glob("hare_cli/engines/recurrent/hare-*/layers.safetensors"))) == 2

    write(docs / "a.html", f"<p>{BATTERY}")
    script = (
        "import sys; from hare_cli.app import _run\n"
        "for sys.argv[1:] in (['index', '.', '--no-daemon'], ['query', 'power', '--all', '--no-daemon']):"
        " assert _run() == 0\n"
        f"assert all(m.__file__.startswith({str(site)!r}) for name, m in sys.modules.items()"
        " if name.startswith('hare_cli') and getattr(m, '__file__', None))"
    )
    environment = {**os.environ, "PYTHONPATH": str(site)}
    assert "backlight" in subprocess.check_output([sys.executable, "-c", script], cwd=docs, env=environment, text=True)
