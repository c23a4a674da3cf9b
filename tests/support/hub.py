"""A stand-in for the parts of the Hugging Face hub's API that uploading and downloading use."""

import hashlib
import json
from base64 import b64decode

from fastapi import FastAPI, HTTPException, Request, Response

MODELS = "/api/models/{owner}/{name}"


def make_hub(files, created):
    """One repository, holding `files` (name to bytes). Only `me` may own one."""
    hub = FastAPI()

    def commit():
        return hashlib.sha1(repr(sorted(files.items())).encode()).hexdigest()

    @hub.post("/api/repos/create")
    async def create(request: Request):
        asked = await request.json()
        if asked["organization"] != "me":
            raise HTTPException(403)
        created.append(asked)
        return {"url": f"{request.base_url}me/{asked['name']}"}

    @hub.post("/api/validate-yaml")
    def validate():
        return {}

    @hub.post(MODELS + "/preupload/main")
    async def preupload(request: Request):
        asked = (await request.json())["files"]
        how = {"uploadMode": "regular", "shouldIgnore": False}
        return {"files": [{"path": file["path"], **how} for file in asked]}

    @hub.post(MODELS + "/commit/main")
    async def store(request: Request, name: str):
        for line in map(json.loads, (await request.body()).splitlines()):
            if line["key"] == "file":
                files[line["value"]["path"]] = b64decode(line["value"]["content"])
            elif line["key"] == "deletedFile":
                del files[line["value"]["path"]]
        return {
            "commitUrl": f"{request.base_url}me/{name}/commit/{commit()}",
            "commitOid": commit(),
        }

    @hub.get(MODELS + "/tree/{revision}")
    def tree():
        return [
            {"type": "file", "path": path, "size": len(data), "oid": hashlib.sha1(data).hexdigest()}
            for path, data in files.items()
        ]

    @hub.get(MODELS + "/revision/{revision}")
    def describe(name: str):
        siblings = [{"rfilename": path} for path in files]
        return {"id": f"me/{name}", "sha": commit(), "siblings": siblings}

    @hub.api_route("/me/{name}/resolve/{revision}/{path}", methods=["GET", "HEAD"])
    def download(path: str):
        etag = hashlib.sha1(files[path]).hexdigest()
        return Response(files[path], headers={"X-Repo-Commit": commit(), "ETag": f'"{etag}"'})

    return hub
