"""Any program: the prompt on stdin, the reply on stdout, done when it exits. It remembers nothing."""

import codecs

from foureyes.executors.executor import MAX_TEXT, Executor
from foureyes.executors.pipe import describe_exit
from foureyes.executors.step import Step


class CommandExecutor(Executor):
    async def _converse(self, prompt: str, step: Step) -> str:
        child = await self._start()
        child.stdin.write(prompt.encode())
        child.stdin.write_eof()
        text, decoder = "", codecs.getincrementaldecoder("utf-8")(errors="replace")
        while chunk := await child.stdout.read(MAX_TEXT):
            news = decoder.decode(chunk)
            text = (text + news)[-MAX_TEXT:]
            self._report(news.strip().rpartition("\n")[2])
        if code := await child.wait():
            raise self._launch.failure(describe_exit(code, child.stderr.text or text))
        return text

    async def _rest(self) -> None:
        await self._resources.aclose()
