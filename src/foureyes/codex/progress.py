"""What a turn's notifications add up to. No I/O."""

from foureyes.codex import events, wire
from foureyes.codex.errors import TurnFailed, TurnInterrupted
from foureyes.codex.failures import classify, failure, is_hopeless


class Progress:
    """Follows one turn to its answer or its failure."""

    def __init__(self, client_id: str) -> None:
        self.answer: str | None = None
        self.patches: dict[str, tuple[str, ...]] = {}
        self._client_id = client_id
        self._first_prompt: wire.Item | None = None
        self._retries = 0

    def started(self, item: wire.Item) -> events.Event | None:
        if item.type == "commandExecution":
            return events.CommandStarted(item.id, item.command, _paths(item.command_actions))
        if item.type == "fileChange":
            self.patches[item.id] = _paths(item.changes)
        return None

    def completed(self, item: wire.Item) -> events.Event | None:
        match item.type:
            case "userMessage":
                self._first_prompt = self._first_prompt or item
            case "agentMessage":
                self._consider(item)
                return events.Message(item.text)
            case "reasoning" if item.summary:
                return events.Reasoning("\n\n".join(item.summary))
            case "commandExecution":
                reads = _paths(item.command_actions)
                return events.CommandFinished(
                    item.id, item.command, reads, item.exit_code, item.aggregated_output or ""
                )
            case "fileChange" if item.status == "completed":
                return events.FilesChanged(_paths(item.changes))
        return None

    def errored(self, note: wire.ErrorRaised, limits: events.RateLimits | None) -> events.Retrying | TurnFailed:
        if not note.will_retry or is_hopeless(note.error):
            return self._failure(note.error, limits)
        self._retries += 1
        return events.Retrying(self._retries, note.error.additional_details or note.error.message)

    def finished(self, turn: wire.TurnState, limits: events.RateLimits | None) -> Exception | None:
        """Why the turn has no answer, unless it has one."""
        if turn.status == "interrupted":
            return TurnInterrupted()
        if turn.status != "completed":
            return self._failure(turn.error or wire.TurnError(f"Codex reports it as {turn.status!r}"), limits)
        if self._first_prompt and self._first_prompt.client_id != self._client_id:
            return TurnFailed("Codex added the prompt to a turn that another program had just started. Ask again.")
        for item in turn.items:
            if item.type == "agentMessage":
                self._consider(item)
        return None

    def _consider(self, message: wire.Item) -> None:
        # A question that the model asks without waiting is marked as a final answer too, but delivered "async".
        if message.phase in (None, "final_answer") and message.delivery != "async":
            self.answer = message.text

    def _failure(self, error: wire.TurnError, limits: events.RateLimits | None) -> TurnFailed:
        return failure(classify(error), error.additional_details or error.message, self._retries, limits)


def _paths(holders: tuple[wire.PathHolder, ...]) -> tuple[str, ...]:
    return tuple(holder.path for holder in holders if holder.path)
