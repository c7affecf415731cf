"""Runs browser-use's agent on one assignment. messages.ts describes what it exchanges with the server."""

import asyncio
import itertools
import json
import os
import shutil
import socket
import sys
import threading
from urllib.parse import urlparse

# Its own limits would count the wait for the model. The server has one that does not.
NO_TIMEOUT_S = 86_400

SETTINGS = {
    "ANONYMIZED_TELEMETRY": "false",
    "BROWSER_USE_CLOUD_SYNC": "false",
    "BROWSER_USE_CLOUD_HINTS": "false",
    "BROWSER_USE_VERSION_CHECK": "false",
    "BROWSER_USE_CALCULATE_COST": "false",
    "BROWSER_USE_DISABLE_EXTENSIONS": "true",
    "BROWSER_USE_SETUP_LOGGING": "false",
    "BROWSER_USE_ACTION_TIMEOUT_S": str(NO_TIMEOUT_S),
    # It would read any .env file in a folder above its own, which may hold the server's keys.
    "PYTHON_DOTENV_DISABLED": "1",
}

# These act only inside the browser. The others read or write this machine's files.
BROWSER_ACTIONS = {
    "click", "close", "dropdown_options", "evaluate", "extract", "find_elements", "find_text", "go_back", "input",
    "navigate", "scroll", "search", "search_page", "select_dropdown", "send_keys", "switch", "wait",
}  # fmt: skip

STARTS_PROGRAM = {"subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.fork"}


class Server:
    def __init__(self):
        self.socket = socket.socket(fileno=3)
        self.socket.setblocking(True)
        self.lines = self.socket.makefile("rb")
        self.assignment = json.loads(self.lines.readline() or leave())
        self.ids = itertools.count(1)
        self.waiting = {}
        # A thread, so that the server's death is noticed during an import or a long computation too.
        threading.Thread(target=self.listen, daemon=True).start()

    def listen(self):
        try:
            for line in self.lines:
                reply = json.loads(line)
                future = self.waiting.pop(reply["id"])
                future.get_loop().call_soon_threadsafe(settle, future, reply["content"])
        finally:
            leave()

    def tell(self, type, **fields):
        self.socket.sendall(json.dumps({"type": type, **fields}).encode() + b"\n")

    async def ask(self, **question):
        id = next(self.ids)
        future = self.waiting[id] = asyncio.get_running_loop().create_future()
        self.tell("ask", id=id, **question)
        return "".join(part["text"] for part in await future if part["type"] == "text")


def settle(future, value):
    if not future.done():
        future.set_result(value)


def leave():
    """The server has died."""
    if os.path.basename(os.getcwd()).startswith("agent-computer-engine-"):
        shutil.rmtree(os.getcwd(), ignore_errors=True)
    os._exit(1)


def confine(cdp_url):
    """Holds even if a setting above is renamed. It is a guard against the library's defaults, and no sandbox."""
    browser = urlparse(cdp_url)

    def check(event, args):
        if event in STARTS_PROGRAM:
            raise PermissionError("An engine may start no program.")
        is_lookup = event == "socket.getaddrinfo" and args[0] != browser.hostname
        if is_lookup or (event == "socket.connect" and args[1] != (browser.hostname, browser.port)):
            raise PermissionError("An engine may connect only to its browser.")

    sys.addaudithook(check)


def as_part(part):
    if part.type != "image_url":
        return {"type": "text", "text": getattr(part, "text", "")}
    header, _, data = part.image_url.url.partition(";base64,")
    if not header.startswith("data:"):
        return {"type": "text", "text": "(a picture)"}
    return {"type": "file", "mediaType": header.removeprefix("data:"), "data": data}


def as_message(message):
    if message.role == "system":
        cache_mark = {"anthropic": {"cacheControl": {"type": "ephemeral"}}}
        return {"role": "system", "content": message.text, "providerOptions": cache_mark}
    if isinstance(message.content, list):
        return {"role": message.role, "content": [as_part(part) for part in message.content]}
    return {"role": message.role, "content": [{"type": "text", "text": message.text}]}


class RelayedModel:
    """The session's model, in the shape of browser-use's BaseChatModel. The server counts the tokens."""

    model = name = model_name = "session"
    provider = "agent-computer"
    _verified_api_keys = True

    def __init__(self, server):
        self.server = server

    async def ainvoke(self, messages, output_format=None, **_):
        from browser_use.agent.views import AgentOutput
        from browser_use.llm.schema import SchemaOptimizer
        from browser_use.llm.views import ChatInvokeCompletion

        prompt = [as_message(message) for message in messages]
        if output_format is None:
            return ChatInvokeCompletion(completion=await self.server.ask(purpose="detail", prompt=prompt), usage=None)
        text = await self.server.ask(
            purpose="step" if issubclass(output_format, AgentOutput) else "detail",
            prompt=prompt,
            schema=SchemaOptimizer.create_optimized_json_schema(output_format),
        )
        return ChatInvokeCompletion(completion=output_format.model_validate_json(text), usage=None)


def make_tools(server):
    from browser_use import ActionResult, Tools
    from pydantic import Field, create_model

    tools = Tools()
    for name in set(tools.registry.registry.actions) - BROWSER_ACTIONS - {"done"}:
        tools.exclude_action(name)

    wanted = server.assignment.get("outputWanted")
    output = {"output": (str, Field("", description=wanted))} if wanted else {}
    Done = create_model("Done", text=(str, Field(description="What was done")), success=(bool, ...), **output)

    # In place of its own, which attaches files and takes success for granted.
    @tools.action("End the task. Report only what you did and saw.", param_model=Done)
    async def done(params: Done):
        server.tell("done", succeeded=params.success, summary=params.text, output=getattr(params, "output", None))
        return ActionResult(is_done=True, success=params.success, extracted_content=params.text)

    @tools.action("Have a person take over the browser, for a login, a code or a CAPTCHA.")
    async def ask_human(reason: str):
        server.tell("ask_human", reason=reason)
        await asyncio.Event().wait()

    return tools


def make_browser(cdp_url):
    from browser_use import BrowserSession
    from browser_use.browser.watchdogs.aboutblank_watchdog import AboutBlankWatchdog

    async def show_nothing(*_):
        pass

    # On a blank page it shows a logo, which it loads from its maker's site. No setting turns that off.
    AboutBlankWatchdog._show_dvd_screensaver_loading_animation_cdp = show_nothing
    return BrowserSession(
        cdp_url=cdp_url,
        is_local=False,
        keep_alive=True,
        # Together these leave the session's window size alone.
        headless=False,
        no_viewport=True,
        permissions=[],
        downloads_path=os.getcwd(),
        enable_default_extensions=False,
        auto_download_pdfs=False,
        captcha_solver=False,
        highlight_elements=False,
    )


async def work(server):
    from browser_use import Agent

    server.tell("loaded")
    assignment = server.assignment

    def on_choice(_page, choice, _step):
        calls = [action.model_dump(mode="json", exclude_none=True) for action in choice.action]
        server.tell("chose", thought=choice.next_goal or choice.memory, calls=json.dumps(calls, ensure_ascii=False))

    async def on_step_end(agent):
        results = agent.state.last_result or []
        outcome = " ".join(result.extracted_content or result.long_term_memory or "" for result in results)
        server.tell("did", outcome=outcome, error=next((result.error for result in results if result.error), None))

    agent = Agent(
        task=assignment["task"],
        llm=RelayedModel(server),
        browser_session=make_browser(assignment["cdpUrl"]),
        tools=make_tools(server),
        extend_system_message=assignment["instructions"],
        register_new_step_callback=on_choice,
        # After a takeover, that would leave the page that the person has just prepared.
        directly_open_url=False,
        use_judge=False,
        calculate_cost=False,
        enable_signal_handler=False,
        llm_timeout=NO_TIMEOUT_S,
        step_timeout=NO_TIMEOUT_S,
    )
    history = await agent.run(max_steps=assignment["maxSteps"], on_step_end=on_step_end)
    # The server reads this only if `done` was never called.
    errors = [error for error in history.errors() if error]
    server.tell("done", succeeded=False, summary=f"browser-use gave up. {errors[-1] if errors else ''}".strip())


def main():
    server = Server()
    os.environ.update(SETTINGS)
    confine(server.assignment["cdpUrl"])
    try:
        asyncio.new_event_loop().run_until_complete(work(server))
    except Exception as error:
        server.tell("crashed", error=f"{type(error).__name__}: {error}".splitlines()[0])
    # The server kills this process, or else its death ends it.
    threading.Event().wait()


main()
