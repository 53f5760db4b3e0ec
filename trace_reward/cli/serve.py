"""`trace-reward serve`."""

from typing import Annotated

import typer

from ..scorer import TraceScorer, default_tagger
from ..tagging import MEMORY_BUDGET_MB
from ..tagging.remote import TOKEN_VARIABLE, is_address, read_token
from .options import DeviceOption, DtypeOption, TaggerOption, require_extra


def serve(
    host: Annotated[
        str, typer.Option(help=f"The address to listen on. Any but loopback needs a token in ${TOKEN_VARIABLE}.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on. 0 takes a free one.")] = 8377,
    max_queue_mb: Annotated[
        float, typer.Option(min=0, help="The megabytes of waiting requests past which more are refused.")
    ] = 16,
    cache_size: Annotated[int, typer.Option(min=0, help="How many sentences' probabilities to keep.")] = 100_000,
    memory_budget_mb: Annotated[
        float, typer.Option(help="The megabytes that the tagger may use on its device.")
    ] = MEMORY_BUDGET_MB,
    tagger: TaggerOption = None,
    device: DeviceOption = None,
    dtype: DtypeOption = "auto",
) -> None:
    """Serve one tagger over HTTP to a trainer's workers, and join their requests into batches.

    The first line that it prints ends in the address. Give that to the workers as $TRACE_REWARD_TAGGER.
    """
    require_extra("serve", "fastapi", "uvicorn")
    tagger = tagger or default_tagger()
    if is_address(tagger):
        raise ValueError(f"{tagger} is a server's address. Name the tagger to serve, such as --tagger compact.")

    from ..server.app import create_app
    from ..server.listening import address_of, listen, web_server

    token = read_token()
    with listen(host, port, token) as listener:
        from ..tagging.model_tagger import ModelTagger

        model = ModelTagger(tagger, device, dtype, memory_budget_mb)
        app = create_app(model, token=token, max_queue_mb=max_queue_mb, cache_size=cache_size)
        typer.echo(f"Serving {TraceScorer(model).signature} on {model.device} at {address_of(listener)}")
        web_server(app).run([listener])
