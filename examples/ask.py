"""Ask Codex about a folder, from a plain script.

python examples/ask.py "What does this project do?"
"""

import sys

from foureyes.codex import CodexError, CommandStarted, MessageDelta, blocking


def ask(question: str) -> None:
    with blocking.Codex() as codex:
        thread = codex.start_thread(".")
        for event in thread.stream(question):
            match event:
                case CommandStarted(command=command):
                    print(f"running {command!r}", file=sys.stderr)
                case MessageDelta(text=text):
                    print(text, end="", flush=True)
        print()


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        ask(sys.argv[1])
    except CodexError as error:
        sys.exit(str(error))
