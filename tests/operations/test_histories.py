"""Random histories of files, pipes, rotations, `forget`, excludes, a saved alert and killed processes."""

import os
import random
import shutil
import signal

from made_up import letters
from support import append, prose, stored, traces, wait_for, write

from hare_cli.api import Hsearch
from hare_cli.resident import wire


class History:
    def __init__(self, seed, root, hsearch, cli):
        self.cli, self.watch, self.kills = cli, None, 0
        self.rng, self.root, self.hsearch = random.Random(seed), root, hsearch
        self.folder, self.log, self.count = root / "docs" / "work0", write(root / "logs" / "app.log", ""), 0
        self.kept, self.gone = set(), set()  # words that must be found, and words that must be nowhere
        self.files, self.piped, self.logged = {}, {}, []

    def line(self):
        """A line with a word of its own, and often a secret."""
        self.count += 1
        word, secret = "zq" + "".join(chr(97 + int(digit)) for digit in f"{self.count:04}") + "x", letters(24)
        self.kept.add(word)
        self.gone.add(secret)
        return word, f"{word} " + self.rng.choice(
            [f"token={secret}", f"at ftp://a:{secret}@b/", "went well"]
        ) + " today\n"

    def _lose(self, words):
        self.kept -= set(words)
        self.gone |= set(words)

    def write_file(self):
        name = self.rng.choice([*self.files, f"{self.count}.md"])
        word, line = self.line()
        self.folder.mkdir(parents=True, exist_ok=True)
        append(self.folder / name, prose(word, self.rng.choice([1, 30])) + line)
        self.files.setdefault(name, []).append(word)
        self.hsearch.index(self.root / "docs")

    def take_a_file_out(self):
        if self.files:
            self._lose(self.files.pop(name := self.rng.choice(sorted(self.files))))
            how = self.rng.choice(["forget", "exclude", "delete"])
            if how == "forget":
                self.hsearch.forget(self.folder / name)
            elif how == "exclude":
                self.hsearch.index(*self.rng.choice([[self.folder], [self.root / "docs"], []]), exclude=name)
            else:
                (self.folder / name).unlink()

    def rename_the_folder(self):
        if self.folder.exists():
            self.folder = self.folder.rename(self.folder.with_name(f"work{self.count}x{self.rng.randrange(10**6)}"))
            self.hsearch.index()

    def pipe(self):
        (reader, writer), (_, line) = os.pipe(), self.line()
        os.write(writer, line.encode())
        os.close(writer)
        self.hsearch.tail(self.hsearch.keep(name := self.rng.choice(["call", "standup"]), reader))
        self.piped[name] = self.piped.get(name, "") + line

    def forget_a_pipe(self):
        if self.piped:
            self.hsearch.forget(name := self.rng.choice(sorted(self.piped)))
            self._lose(line.split()[0] for line in self.piped.pop(name).splitlines())

    def write_log(self):
        word, line = self.line()
        append(self.log, line)
        self.logged.append(word)

    def rotate(self):
        self.write_log()
        if self.rng.random() < 0.5:
            self.log.rename(f"{self.log}.{self.count}")
        else:
            shutil.copy(self.log, f"{self.log}.{self.count}")
        self.log.write_text("")

    def restart_the_watch(self):
        """The watch runs the saved alert, and indexes beside all else that goes on."""
        if self.watch:
            self.watch.kill()
            self.watch.wait()
            self.kills += 1
        self.watch = self.cli.start("index", "--watch")

    def replace_the_process(self):
        if self.rng.random() < 0.5:
            os.kill(self.hsearch.status().resident_pid, signal.SIGKILL)
        else:  # as a client of another version does
            with self.hsearch._client._connect() as connection:
                wire.send(connection, wire.Hello("call", "another version"))
                connection.recv(1)


def test_nothing_written_is_lost_and_nothing_kept_out_is_stored(cli, home, tmp_path, long_history):
    hsearch = Hsearch()
    history = History(long_history, tmp_path, hsearch, cli)
    history.write_file()
    hsearch.add_alert("all", history.log, queries='"today"')
    history.restart_the_watch()
    steps = [history.write_file, history.write_log, history.rotate, history.pipe] * 5
    steps += [history.take_a_file_out, history.rename_the_folder] * 3 + [
        history.forget_a_pipe,
        history.replace_the_process,
        history.restart_the_watch,
    ]
    history.rng.shuffle(steps)
    with hsearch.follow(history.log, queries="anything", threshold=-1) as following:
        for step in steps:
            step()
        following.finish()
        reported = [match.text for match in following]
    wait_for(lambda: {firing.text.split()[0] for firing in hsearch.alert_history()} == set(history.logged))
    history.watch.terminate()
    history.watch.wait()
    hsearch.index()

    assert len(hsearch.alert_history()) <= len(history.logged) + history.kills
    assert not traces(home / "alerts", *history.gone)
    assert sorted(text.split()[0] for text in reported) == sorted(history.logged)
    assert {path.name: path.read_text() for path in home.glob("streams/*")} == history.piped
    assert {word for word in history.kept if not hsearch.search(f'"{word}"', mode="keyword").hits} == set()
    assert stored(home, *history.gone) == {word for word in history.gone if word in str(reported)} == set()
