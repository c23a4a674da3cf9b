from typing import Annotated

from typer import Argument, Option

from deadpan.cli import options
from deadpan.cli.output import print_json


def command(
    repository: Annotated[str, Argument(metavar="OWNER/NAME", help="Where it goes on the hub.")],
    model: Annotated[str, Option(help="The detector to upload: a folder, post or dialogue.")],
    public: Annotated[
        bool, Option("--public", help="Let anyone see a new repository. Default: private.")
    ] = False,
    json: options.Json = False,
) -> None:
    """Upload a detector and its model card to the Hugging Face hub."""
    from deadpan.detector import Detector

    address = Detector.load(model).push_to_hub(repository, private=not public)
    if json:
        print_json({"repository": repository, "address": address})
    else:
        print(address)
