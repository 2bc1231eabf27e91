"""Just enough of a W&B server, on loopback, for the real client to send runs and fetch them."""

import gzip
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ENTITY = "lab"


@dataclass
class Run:
    fields: dict = field(default_factory=dict)
    history: list = field(default_factory=list)
    summary: dict = field(default_factory=dict)
    files: dict = field(default_factory=dict)
    exit_code: int | None = None

    @property
    def config(self):
        return {
            k: v["value"] for k, v in json.loads(self.fields["config"]).items() if k != "_wandb"
        }


class StandIn:
    def __init__(self):
        self.runs, self.sweeps, self.requests = {}, [], 0
        # After so many runs exist, it answers every request with an error.
        self.fail_after = None
        # It refuses to create runs whose settings hold this.
        self.refuses = None
        self._port, self._server = 0, None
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

    def of(self, project):
        return {name: run for (own, name), run in self.runs.items() if own == project}

    def graphql(self, query, variables):
        operation = re.search(r"(?:query|mutation)\s+(\w+)", query)[1]
        project, name = variables.get("project"), variables.get("name")
        if operation == "UpsertBucket":
            if variables.get("id"):
                project, name = variables["id"].split("/")
            inserted = (project, name) not in self.runs
            run = self.runs.setdefault((project, name), Run())
            run.fields |= {key: value for key, value in variables.items() if value is not None}
            return {"upsertBucket": {"inserted": inserted, "bucket": self._bucket(project, name)}}
        if operation == "RunResumeStatus":
            known = (project, name) in self.runs
            return {"model": {"bucket": self._bucket(project, name) if known else None}}
        if operation == "CreateRunFiles":
            place = f"{project}/{variables['run']}"
            files = [
                {"name": file, "uploadUrl": f"{self.url}/stored/{place}/{file}"}
                for file in variables["files"]
            ]
            return {"createRunFiles": {"runID": place, "uploadHeaders": [], "files": files}}
        if operation == "UpsertSweep":
            self.sweeps.append(variables)
            sweep = {"name": f"sweep{len(self.sweeps)}"}
            return {"upsertSweep": {"sweep": sweep, "configValidationWarnings": []}}
        if operation == "Runs":
            edges = [{"node": self._bucket(project, n), "cursor": n} for n in self.of(project)]
            return {"project": {"runCount": len(edges), "runs": _page(edges)} if edges else None}
        if "files(" in query:
            run = self.runs[project, name]
            edges = [
                {"node": self._file(project, name, file), "cursor": file}
                for file in run.files
                if file in (variables.get("fileNames") or [file])
            ]
            return {"project": {"run": {"fileCount": len(edges), "files": _page(edges)}}}
        if "viewer" in query:
            viewer = {"id": "1", "entity": ENTITY, "username": ENTITY, "flags": "{}"}
            return {"viewer": {**viewer, "teams": {"edges": []}}}
        return {}

    def _bucket(self, project, name):
        run = self.runs[project, name]
        return {
            "id": f"{project}/{name}",
            "name": name,
            "displayName": run.fields.get("displayName"),
            "project": {"name": project, "entity": {"name": ENTITY}},
            "group": run.fields.get("groupName"),
            "jobType": run.fields.get("jobType"),
            "sweepName": run.fields.get("sweep"),
            "state": "finished",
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
        size = len(self.runs[project, name].files[file])
        return {"id": file, "name": file, "url": url, "directUrl": url, "sizeBytes": size}

    def stream(self, project, name, message):
        run, files = self.runs[project, name], message.get("files", {})
        if history := files.get("wandb-history.jsonl"):
            run.history[history["offset"] :] = map(json.loads, history["content"])
        if summary := files.get("wandb-summary.json"):
            run.summary = json.loads(summary["content"][-1])
        run.exit_code = message.get("exitcode", run.exit_code)


def _page(edges):
    return {"edges": edges, "pageInfo": {"hasNextPage": False, "endCursor": None}}


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        server = self.server.stand_in
        server.requests += 1
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Content-Encoding") == "gzip":
            body = gzip.decompress(body)
        parts, reply, status = self.path.strip("/").split("/"), b"{}", 200
        if server.fail_after is not None and len(server.runs) >= server.fail_after:
            status = 503
        elif server.refuses and b"UpsertBucket" in body and server.refuses.encode() in body:
            status = 400
        elif parts == ["graphql"]:
            request = json.loads(body)
            data = server.graphql(request["query"], request.get("variables") or {})
            reply = json.dumps({"data": data}).encode()
        elif parts[-1] == "file_stream":
            server.stream(parts[2], parts[3], json.loads(body))
        elif parts[0] == "stored" and self.command == "PUT":
            server.runs[parts[1], parts[2]].files[parts[3]] = body
        elif parts[0] == "stored":
            reply = server.runs[parts[1], parts[2]].files[parts[3]]
        self.send_response(status)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    do_GET = do_POST = do_PUT = _serve

    def log_message(self, *arguments):
        pass
