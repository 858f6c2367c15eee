"""What Codex sent to the model."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Request:
    """One `POST /v1/responses`: its JSON body, and its size in bytes."""

    body: dict[str, Any] = field(repr=False)
    size: int

    @property
    def text(self) -> str:
        """Every message and tool output in the input, oldest first."""
        return "\n".join(_text(item.get("content") or item.get("output")) for item in self._items)

    @property
    def prompt(self) -> str:
        """The newest user message."""
        return next((_text(item["content"]) for item in reversed(self._items) if item.get("role") == "user"), "")

    @property
    def tool_output(self) -> str | None:
        """What the newest tool call of this turn gave, or None if the turn has made no call."""
        for item in reversed(self._items):
            if item.get("type", "").endswith("_call_output"):
                return _text(item["output"])
            if item.get("role") == "user":
                break
        return None

    @property
    def tools(self) -> set[str]:
        """The names of the tools on offer. A tool that has no name, such as web search, goes by its type."""
        return {name for holder in (self.body, *self._items) for name in _tool_names(holder)}

    @property
    def schema(self) -> dict[str, Any] | None:
        """The JSON Schema that the answer must follow, if there is one."""
        answer_format: dict[str, Any] = (self.body.get("text") or {}).get("format") or {}
        return answer_format.get("schema")

    @property
    def cache_key(self) -> str | None:
        """The key under which the provider would cache this input: the same for every turn of a thread."""
        return self.body.get("prompt_cache_key")

    @property
    def _items(self) -> list[dict[str, Any]]:
        items = self.body.get("input", [])
        return [{"role": "user", "content": items}] if isinstance(items, str) else list(items)


def _text(content: str | list[dict[str, Any]] | None) -> str:
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content or ())


def _tool_names(holder: dict[str, Any]) -> Iterator[str]:
    for tool in holder.get("tools") or ():
        if tool["type"] == "namespace":
            yield from _tool_names(tool)
        else:
            yield tool.get("name", tool["type"])
