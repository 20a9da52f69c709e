"""Real cache servers on loopback, and a relay that puts distance or a fault before one."""

import asyncio
import contextlib
import hashlib
import os
import signal
import socket
import subprocess
import threading
import time
from collections import namedtuple
from pathlib import Path

LOOPBACK = "127.0.0.1"
START_SECONDS = 120

Request = namedtuple("Request", "method path status connection")


def free_port():
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        return probe.getsockname()[1]


def without_outside_services(env):
    """Leaves a client nothing to go by but the endpoint and the keys that it is then given."""
    kept = {
        name: value
        for name, value in env.items()
        if not name.startswith("AWS_") and not name.lower().endswith("_proxy")
    }
    return kept | {
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_EC2_METADATA_DISABLED": "true",
    }


class Server(contextlib.AbstractContextManager):
    """One process. `env` is what leads Archway to it."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.process = None

    def start(self):
        log = self.folder / "output"
        deadline = time.monotonic() + START_SECONDS
        for _ in range(5):  # another process may take the port first
            self.port = free_port()
            with log.open("w") as output:
                self.process = self._launch(stdout=output, stderr=output)
            while self.process.poll() is None and time.monotonic() < deadline:
                if self._is_ready():
                    return self
                time.sleep(0.02)
            self.kill()
        raise RuntimeError(f"the server didn't start:\n{log.read_text()}")

    def freeze(self):
        """It still takes connections, and answers nothing."""
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __exit__(self, *details):
        self.kill()

    @property
    def env(self):
        return self.env_at(self.port)


class Nginx(Server):
    """WebDAV. `rules` go in its location block, and `certificate` is from make_certificate."""

    def __init__(self, program, folder, rules="", certificate=None):
        super().__init__(folder)
        self.program, self.rules, self.certificate = program, rules, certificate
        self.data = self.folder / "data"
        self.data.mkdir(exist_ok=True)

    def _launch(self, **streams):
        tls = self.certificate and "ssl_certificate {}; ssl_certificate_key {};".format(
            *self.certificate
        )
        temporary = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        (self.folder / "nginx.conf").write_text(f"""
            daemon off; master_process off; pid nginx.pid;
            events {{ worker_connections 1024; }}
            http {{
                log_format calls '$request_method $uri $status $connection';
                access_log calls.log calls;
                {" ".join(f"{name}_temp_path temporary;" for name in temporary)}
                server {{
                    listen {LOOPBACK}:{self.port} {"ssl http2" if tls else ""}; {tls or ""}
                    root data;
                    location / {{
                        dav_methods PUT; create_full_put_path on; client_max_body_size 0;
                        {self.rules}
                    }}
                }}
            }}""")
        (self.folder / "nginx.pid").unlink(missing_ok=True)
        command = [self.program, "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"]
        return subprocess.Popen(command, **streams)

    def _is_ready(self):
        return (self.folder / "nginx.pid").exists()  # written once it listens

    def restart(self, rules):
        """With the same files, on another port."""
        self.kill()
        self.rules = rules
        self.start()

    def env_at(self, port):
        scheme = "https" if self.certificate else "http"
        return {"ARCHWAY_REMOTE_CACHE": f"{scheme}://{LOOPBACK}:{port}/team"}

    def take_requests(self):
        """Those since the last call."""
        log = self.folder / "calls.log"
        lines = log.read_text().splitlines()
        log.write_text("")
        return [Request(*line.split()) for line in lines if line.count(" ") == 3]

    def files(self, section):
        return sorted((self.data / "team" / section).glob("*"))


class Minio(Server):
    """S3, with one bucket. It checks every signature."""

    KEY, SECRET, REGION, BUCKET = "test-key", "test-secret/+0123", "eu-west-1", "builds"

    def __init__(self, program, folder):
        super().__init__(folder)
        self.program = program

    def _launch(self, **streams):
        env = {"MINIO_ROOT_USER": self.KEY, "MINIO_ROOT_PASSWORD": self.SECRET}
        env |= {"MINIO_SITE_REGION": self.REGION, "MINIO_BROWSER": "off", "MINIO_UPDATE": "off"}
        command = [self.program, "server", "--quiet", "--address", f"{LOOPBACK}:{self.port}"]
        env["HOME"] = str(self.folder)
        return subprocess.Popen([*command, self.folder / "data"], env=env, **streams)

    def _is_ready(self):
        return self.request("PUT", self.BUCKET).returncode == 0

    def request(self, method, path, body=""):
        """Signed by curl."""
        command = ["curl", "-q", "-sSf", "--noproxy", "*", "--max-time", "60", "-X", method]
        command += ["--aws-sigv4", f"aws:amz:{self.REGION}:s3", "-u", f"{self.KEY}:{self.SECRET}"]
        command += ["-H", f"x-amz-content-sha256: {hashlib.sha256(body.encode()).hexdigest()}"]
        command += ["--data-binary", body, f"http://{LOOPBACK}:{self.port}/{path}"]
        return subprocess.run(command, capture_output=True, text=True)

    def env_at(self, port):
        return {
            "ARCHWAY_REMOTE_CACHE": f"s3://{self.BUCKET}/team",
            "AWS_ENDPOINT_URL": f"http://{LOOPBACK}:{port}",
            "AWS_REGION": self.REGION,
            "AWS_ACCESS_KEY_ID": self.KEY,
            "AWS_SECRET_ACCESS_KEY": self.SECRET,
        }


def make_certificate(openssl, folder, name=f"IP:{LOOPBACK}"):
    """The files of a self-signed certificate and of its key."""
    certificate, key = Path(folder, "certificate.pem"), Path(folder, "key.pem")
    command = [openssl, "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    command += ["-nodes", "-subj", "/CN=cache", "-addext", f"subjectAltName={name}"]
    subprocess.run([*command, "-out", certificate, "-keyout", key], check=True, capture_output=True)
    return certificate, key


class Relay(contextlib.AbstractContextManager):
    """Passes connections on to a server, with `delay` seconds added to each round trip.

    A new connection costs one more. Once the server has sent `fault_after` bytes, `fault` is
    called.
    """

    def __init__(self, server, delay=0.0, fault=None, fault_after=0):
        self.server, self.delay = server, delay
        self.fault, self.fault_after = fault, fault_after
        self.connections = 0
        self._loop = asyncio.new_event_loop()
        self._listener = self._loop.run_until_complete(
            asyncio.start_server(self._serve, LOOPBACK, 0, backlog=1024)
        )
        self.env = server.env_at(self._listener.sockets[0].getsockname()[1])
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    async def _serve(self, from_client, to_client):
        self.connections += 1
        ignored = contextlib.suppress(OSError, asyncio.CancelledError)
        with ignored, contextlib.closing(to_client):
            await asyncio.sleep(self.delay)
            from_server, to_server = await asyncio.open_connection(LOOPBACK, self.server.port)
            with contextlib.closing(to_server):
                await asyncio.gather(
                    self._carry(from_client, to_server, self.delay, lambda size: None),
                    self._carry(from_server, to_client, 0, self._count),
                )

    async def _carry(self, reader, writer, delay, count):
        sent = None
        with contextlib.suppress(OSError):
            while data := await reader.read(1 << 16):
                count(len(data))
                due = self._loop.time() + delay
                sent = asyncio.ensure_future(self._send(writer, data, due, sent))
        if sent:
            await sent
        writer.close()

    async def _send(self, writer, data, due, earlier):
        if earlier:
            await earlier
        await asyncio.sleep(due - self._loop.time())
        if not writer.is_closing():
            writer.write(data)

    def _count(self, size):
        self.fault_after -= size
        if self.fault and self.fault_after < 0:
            fault, self.fault = self.fault, None
            fault()

    async def _finish(self):
        self._listener.close()
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def __exit__(self, *details):
        asyncio.run_coroutine_threadsafe(self._finish(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
