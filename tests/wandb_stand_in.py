"""A W&B server on loopback, for the real client to send runs to and fetch them from.

It is as strict as the real server is reported to be. It wants a key, keeps runs by entity and
project, never frees a deleted run's id, refuses a run of an unknown sweep, lists a file that it
lacks with the size 0, and gives lists a page at a time. Tests can also make it refuse requests.
"""

import base64
import gzip
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

ENTITY, KEY = "lab", "k" * 40
PAGE_SIZE = 3


class RefusedError(Exception):
    def __init__(self, status, message):
        self.status, self.message = status, message


@dataclass
class Run:
    fields: dict = field(default_factory=dict)
    history: list = field(default_factory=list)
    summary: dict = field(default_factory=dict)
    files: dict = field(default_factory=dict)
    state: str = "running"

    @property
    def config(self):
        return {
            k: v["value"] for k, v in json.loads(self.fields["config"]).items() if k != "_wandb"
        }


class StandIn:
    def __init__(self):
        self.wipe()
        # The path and body of every request.
        self.received = []
        # Given a request's kind and its run, this returns a status to refuse it with, or None. The
        # kind is "upload", "download", "stream" or the name of a GraphQL operation.
        self.refuses = lambda kind, run: None
        self._n_sweeps, self._port, self._server, self._lock = 0, 0, None, threading.Lock()
        self.start()

    @property
    def url(self):
        return f"http://127.0.0.1:{self._port}"

    def start(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", self._port), _Handler)
        self._server.stand_in, self._port = self, self._server.server_address[1]
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def wipe(self):
        """Lose everything, as a server does that is installed afresh."""
        self.runs, self.sweeps, self.deleted = {}, {}, set()

    def delete(self, project, name):
        del self.runs[project, name]
        self.deleted.add((project, name))

    def of(self, project):
        return {name: run for (own, name), run in self.runs.items() if own == project}

    def answer(self, method, path, body, authorization):
        with self._lock:
            self.received.append((path, body))
            match unquote(path).strip("/").split("/"):
                case ["healthz"]:
                    return b"ready!"
                case ["stored", project, name, file]:  # Its addresses are signed, so need no key.
                    return self._transfer(method, project, name, file, body)
                case _ if not base64.b64decode(authorization[6:]).decode().endswith(f":{KEY}"):
                    raise RefusedError(401, "user is not logged in")
                case ["graphql"]:
                    request = json.loads(body)
                    data = self._graphql(request["query"], request.get("variables") or {})
                    return json.dumps({"data": data}).encode()
                case ["files", entity, project, name, "file_stream"] if entity == ENTITY:
                    self._stream(self._run("stream", project, name), json.loads(body))
                    return b"{}"
            raise RefusedError(404, "not found")

    def _check(self, kind, run):
        if status := self.refuses(kind, run):
            raise RefusedError(status, f"the stand-in refuses this {kind}")

    def _run(self, kind, project, name):
        if (project, name) not in self.runs:
            raise RefusedError(404, f"run {project}/{name} not found")
        self._check(kind, self.runs[project, name])
        return self.runs[project, name]

    def _transfer(self, method, project, name, file, body):
        if method == "PUT":
            self._run("upload", project, name).files[file] = body
            return b""
        files = self._run("download", project, name).files
        if file not in files:
            raise RefusedError(404, "no such file")
        return files[file]

    def _stream(self, run, message):
        files = message.get("files", {})
        if history := files.get("wandb-history.jsonl"):
            # Rows are appended whatever their offset, so a step that is sent twice shows twice.
            run.history += map(json.loads, history["content"])
        if summary := files.get("wandb-summary.json"):
            run.summary = json.loads(summary["content"][-1])
        if message.get("complete"):
            run.state = "failed" if message.get("exitcode") else "finished"

    def _graphql(self, query, variables):
        operation = re.search(r"(?:query|mutation)\s+(\w+)", query)[1]
        project, name = variables.get("project"), variables.get("name")
        if (variables.get("entity") or variables.get("entityName") or ENTITY) != ENTITY:
            if query.lstrip().startswith("mutation"):
                raise RefusedError(403, "permission denied")
            return {"project": None, "model": None}
        if operation == "UpsertBucket":
            return {"upsertBucket": self._upsert(variables)}
        self._check(operation, self.runs.get((project, name or variables.get("run"))))
        if operation == "RunResumeStatus":
            return {"model": {"bucket": self._bucket(project, name)}}
        if operation == "CreateRunFiles":
            place = f"{project}/{variables['run']}"
            files = [
                {"name": file, "uploadUrl": f"{self.url}/stored/{place}/{file}"}
                for file in variables["files"]
            ]
            return {"createRunFiles": {"runID": place, "uploadHeaders": [], "files": files}}
        if operation == "UpsertSweep":
            self._n_sweeps += 1
            name = f"sweep{self._n_sweeps}"
            self.sweeps[name] = variables
            return {"upsertSweep": {"sweep": {"name": name}, "configValidationWarnings": []}}
        if "viewer" in query:
            viewer = {"id": "1", "entity": ENTITY, "username": ENTITY, "flags": "{}"}
            return {"viewer": {**viewer, "teams": {"edges": []}}}
        return {"project": self._project(operation, project, name, variables)} if project else {}

    def _project(self, operation, project, name, variables):
        sweeps = [own for own, sweep in self.sweeps.items() if sweep["projectName"] == project]
        if not (self.of(project) or sweeps):
            return None
        if operation == "GetSweep":
            return {"sweep": {"id": name, "name": name} if name in sweeps else None}
        if operation == "Runs":
            nodes = [self._bucket(project, own) for own in self.of(project)]
            return {"runCount": len(nodes), "runs": _page(nodes, variables.get("cursor"))}
        if operation == "RunFiles" and (project, name) in self.runs:
            files = self.runs[project, name].files
            nodes = [self._file(project, name, own) for own in variables["fileNames"] or files]
            page = _page(nodes, variables.get("fileCursor"))
            return {"run": {"fileCount": len(files), "files": page}}
        return {"run": self._bucket(project, name)}

    def _upsert(self, variables):
        project, name = variables.get("project"), variables.get("name")
        if variables.get("id"):
            project, name = variables["id"].split("/")
        if (project, name) in self.deleted:
            message = f"run {name} was previously created and deleted; try a new run name"
            raise RefusedError(409, message)
        if variables.get("sweep") not in (None, "", *self.sweeps):
            raise RefusedError(404, f"could not find sweep {variables['sweep']}")
        given = {key: value for key, value in variables.items() if value is not None}
        inserted = (project, name) not in self.runs
        run = self.runs.get((project, name), Run())
        self._check("UpsertBucket", Run(run.fields | given))
        run.fields |= given
        if "summaryMetrics" in given:
            run.summary = json.loads(given["summaryMetrics"])
        self.runs[project, name] = run
        return {"inserted": inserted, "bucket": self._bucket(project, name)}

    def _bucket(self, project, name):
        if (run := self.runs.get((project, name))) is None:
            return None
        return {
            "id": f"{project}/{name}",
            "name": name,
            "displayName": run.fields.get("displayName"),
            "project": {"name": project, "entity": {"name": ENTITY}},
            "group": run.fields.get("groupName"),
            "jobType": run.fields.get("jobType"),
            "sweepName": run.fields.get("sweep"),
            "state": run.state,
            "tags": run.fields.get("tags", []),
            "config": run.fields.get("config", "{}"),
            "summaryMetrics": json.dumps(run.summary),
            "historyLineCount": len(run.history),
            "historyTail": json.dumps([json.dumps(row) for row in run.history[-1:]]),
            "logLineCount": 0,
            "eventsLineCount": 0,
            "eventsTail": "[]",
            "wandbConfig": '{"t": 1}',
        }

    def _file(self, project, name, file):
        url = f"{self.url}/stored/{project}/{name}/{file}"
        size = len(self.runs[project, name].files.get(file, b""))
        return {"id": file, "name": file, "url": url, "directUrl": url, "sizeBytes": size}


def _page(nodes, cursor):
    start = int(cursor or 0)
    edges = [{"node": node, "cursor": str(number)} for number, node in enumerate(nodes, 1)]
    end = min(start + PAGE_SIZE, len(edges))
    info = {"hasNextPage": end < len(edges), "endCursor": str(end)}
    return {"edges": edges[start:end], "pageInfo": info}


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Content-Encoding") == "gzip":
            body = gzip.decompress(body)
        authorization = self.headers.get("Authorization", "")
        try:
            reply = self.server.stand_in.answer(self.command, self.path, body, authorization)
            status = 200
        except RefusedError as refusal:
            reply = json.dumps({"errors": [{"message": refusal.message}]}).encode()
            status = refusal.status
        self.send_response(status)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    do_GET = do_POST = do_PUT = _serve

    def log_message(self, *arguments):
        pass


def point_at(server, lab):
    lab.env |= {"WANDB_BASE_URL": server.url, "WANDB_API_KEY": KEY}
    return lab


def sync(lab, *arguments, status=0):
    outcome = lab.call(*arguments, command="frwo-sync")
    assert outcome.status == status, outcome
    return outcome
