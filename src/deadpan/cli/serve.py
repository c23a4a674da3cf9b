import sys
from typing import Annotated

from typer import Option

from deadpan.cli import options
from deadpan.errors import InputError, require
from deadpan.progress import note


def command(
    host: Annotated[
        str, Option(help="The address to listen on. Any but loopback needs an API key.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 picks a free port.")] = 8000,
    api_key: Annotated[
        str | None,
        Option(envvar="DEADPAN_API_KEY", help="Clients send it as Authorization: Bearer KEY."),
    ] = None,
    queue: Annotated[
        int, Option(min=1, help="The most items in hand; a request past that gets 503.")
    ] = 512,
    model: options.Model = None,
    threshold: options.Threshold = None,
    base_rate: options.BaseRate = None,
    device: options.Device = None,
    no_ocr: options.NoOcr = False,
    public_url: options.PublicUrl = None,
    access_log: Annotated[
        bool, Option("--access-log", help="Write a line of JSON for each request to stderr.")
    ] = False,
) -> None:
    """Serve verdicts and explanations over HTTP, with a page at /."""
    require("fastapi", "uvicorn", "prometheus_client", "python_multipart")
    from deadpan.apps.web.common import is_loopback, run_server
    from deadpan.apps.web.prediction import create_app
    from deadpan.choosing import load_predictor

    api_key = (api_key or "").strip() or None
    if not api_key and not is_loopback(host):
        raise InputError(
            f"other machines can reach --host {host or repr(host)}, so it needs an API key; "
            "set DEADPAN_API_KEY or give --api-key"
        )
    note("Loading the detector")
    predictor = load_predictor(
        model, device=device, threshold=threshold, base_rate=base_rate, ocr=not no_ocr
    )
    app = create_app(
        predictor, api_key=api_key, queue=queue, access_log=sys.stderr if access_log else None
    )
    run_server(
        app, host, port, lambda address: print(f"Serving on {address}", flush=True), public_url
    )
