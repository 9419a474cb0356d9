"""`journal serve`"""

from typing import Annotated

from journal.cli import options
from journal.cli.terminal import output
from journal.cli.terminal.server_messages import ServerMessages
from journal.config import Config


def command(
    config: Config,
    host: options.Host = options.DEFAULT_HOST,
    port: options.Port = options.DEFAULT_PORT,
    no_open: options.NoOpen = False,
    no_auth: options.NoAuth = False,
    watch: Annotated[bool, options.flag("--watch", "Keep ingesting while serving.")] = False,
    or_demo: Annotated[
        bool,
        options.flag("--or-demo", "Ingest first, or serve the demo if there are no transcripts."),
    ] = False,
    allowed_hosts: Annotated[
        list[str] | None,
        options.value("--allow-host", "NAME", "Also accept requests for this host name."),
    ] = None,
) -> None:
    """Browse the journal in Datasette."""
    from journal.web import startup
    from journal.web.server import ServerOptions

    server = ServerOptions(host, port, needs_token=not no_auth, opens_browser=not no_open)
    if or_demo and startup.has_nothing_to_serve(config):
        from journal import demo

        output.caution(f"There are no transcripts in {config.sources[0]} yet, so this is the demo.")
        startup.serve_samples(demo.build, config, server, ServerMessages())
    else:
        server = server._replace(allowed_hosts=allowed_hosts or ())
        startup.serve(config, server, ServerMessages(), ingest_first=or_demo, watch=watch)
