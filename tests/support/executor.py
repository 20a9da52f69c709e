"""Bazel's reference worker on loopback, in a root that has no compiler, toolkit or header.

`executor.mood = WORD` changes how it behaves (java/Moods.java):

    hung         answers nothing              stuck        says that an action runs, and no more
    full         stores nothing               damaging     changes a bit of each blob that it sends
    failing      says that each action failed straying     names outputs that weren't asked for
    dropping     cuts each Execute stream     forgetful    says once that it has blobs that it lacks
    narrow       takes batches of 20 kB       small-blobs  takes blobs of 100 kB
    compressing  offers zstd                  cache-only   offers no execution
    guarded      wants the token "sesame"
"""

import contextlib
import fcntl
import hashlib
import os
import shutil
import signal
import subprocess
from collections import namedtuple
from pathlib import Path

from support.tools import TOOLS_FOLDER

JAR = Path("/usr/share/bazel/A-server.jar")
REFERENCE = Path("/usr/src/bazel-bootstrap/src/tools/remote/src/main/java")
HIDDEN = ["/usr/local", "/usr/include", "/usr/bin", "/usr/lib/gcc", "/usr/libexec", "/opt", "/tmp"]
LIGHT_JVM = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"]

Call = namedtuple("Call", "method name size")  # `name`: the instance, resource or operation


def is_installed():
    return JAR.is_file() and REFERENCE.is_dir()


def compiled_classes(javac):
    """Compiles the server once for each text of it, beside the other tools."""
    sources = sorted([*REFERENCE.rglob("*.java"), *Path(__file__).parent.glob("java/*.java")])
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
    folder = TOOLS_FOLDER / "remote-worker" / digest[:16]
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "done").exists():
            options = [f"-J{option}" for option in LIGHT_JVM] + ["-proc:none", "-nowarn"]
            subprocess.run([javac, *options, "-cp", JAR, "-d", folder, *sources], check=True)
            (folder / "done").touch()
    return folder


class Executor:
    def __init__(self, tool, folder, hidden):
        """`hidden` are more folders to hide."""
        self.folder = Path(folder)
        for name in ("work", "store"):
            (self.folder / name).mkdir()
        shutil.copy(tool("zstd"), self.folder / "zstd")
        shutil.copytree(compiled_classes(tool("javac")), self.folder / "classes")
        self.reset()
        hidden = [*HIDDEN, *Path("/usr/lib").glob("llvm-*"), TOOLS_FOLDER, *hidden]
        self.sandbox = [tool("bwrap"), "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
        for path in hidden:
            self.sandbox += ["--tmpfs", Path(path).resolve()] if Path(path).is_dir() else []
        self.sandbox += ["--bind", self.folder, self.folder, "--chdir", "/", "--die-with-parent"]
        java = [tool("java").resolve(), *LIGHT_JVM, "-cp", f"{self.folder}/classes:{JAR}"]
        main = "com.google.devtools.build.remote.worker.LoopbackWorker"
        with open(self.folder / "log", "w") as log:
            self.process = subprocess.Popen(
                [*self.sandbox, *java, main, self.folder],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,
            )
        port = self.process.stdout.readline()
        assert port, (self.folder / "log").read_text()
        self.address = f"grpc://127.0.0.1:{int(port)}"

    def _set_mood(self, word):
        (self.folder / "mood").write_text(word)

    mood = property(fset=_set_mood)

    def reset(self):
        self.mood = ""
        (self.folder / "calls").write_text("")

    def calls(self, *methods):
        lines = (self.folder / "calls").read_text().split("\n")[:-1]
        calls = [Call(*line.split("\t")) for line in lines]
        return [call for call in calls if not methods or call.method in methods]

    def blobs(self):
        return [path for path in (self.folder / "store").rglob("*") if path.is_file()]

    def forget(self):
        for path in self.blobs():
            path.unlink()

    def kill(self):
        with contextlib.suppress(ProcessLookupError):
            if self.process.returncode is None:
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.process.stdout.close()
