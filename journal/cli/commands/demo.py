"""`journal demo`"""

from journal.cli import options
from journal.cli.terminal.server_messages import ServerMessages
from journal.config import Config


def command(
    config: Config,
    host: options.Host = options.DEFAULT_HOST,
    port: options.Port = options.DEFAULT_PORT,
    no_open: options.NoOpen = False,
    no_auth: options.NoAuth = False,
) -> None:
    """Browse invented sample sessions, in a temporary journal."""
    from journal import demo
    from journal.web import startup
    from journal.web.server import ServerOptions

    server = ServerOptions(host, port, needs_token=not no_auth, opens_browser=not no_open)
    startup.serve_samples(demo.build, config, server, ServerMessages())
