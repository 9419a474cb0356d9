"""The hook by which an agent has each turn ingested as it ends."""

from pathlib import Path

from journal import files
from journal.admin import self_invocation
from journal.agents import registry
from journal.agents.capabilities import Settings
from journal.config import Config
from journal.ingest import pipeline


def agent_settings() -> Settings:
    settings = registry.default().settings()
    assert settings
    return settings


def settings_path() -> Path:
    return agent_settings().path()


def install(config: Config) -> bool:
    """Return whether the settings changed, as does `remove`."""
    return agent_settings().install_hook(self_invocation.shell_line(config, "hook"))


def remove() -> bool:
    return agent_settings().remove_hook()


def ingest_turn(config: Config, event: bytes) -> None:
    """Ingest the transcripts that the agent has named to the hook."""
    named = map(files.absolute, agent_settings().transcripts_in(event))
    if paths := [path for path in named if path.is_file()]:
        pipeline.ingest(config, paths, background=True)
