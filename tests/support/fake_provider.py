"""A stand-in for the model providers on loopback. It refuses what their docs say they refuse, and replies by a script."""

import hashlib
import json
import re
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-test-0123456789abcdef"


class InvalidRequestError(Exception):
    pass


@dataclass
class HttpError(Exception):
    """A step of the script that is answered with this status."""

    status: int
    message: str = "Overloaded"


@dataclass
class Stop:
    """A part of a step that sets Anthropic's `stop_reason`, or the Responses API's `incomplete_details.reason`."""

    reason: str


def check_request(condition, message):
    if not condition:
        raise InvalidRequestError(message)


class Provider(ThreadingHTTPServer):
    """Each step of the script is a text, a list of texts and (name, arguments), or a function of the request giving one."""

    def __init__(self, *script, gemma=False, blind=False, context=None, filtered=False, toolset=True):
        self.script, self.gemma, self.blind, self.context = list(script), gemma, blind, context
        self.filtered, self.toolset = filtered, toolset
        self.reasoning_ids = {}  # by the id of the output item that follows the reasoning item
        self.requests, self.refusals, self.stop_reason = [], [], None
        super().__init__(("127.0.0.1", 0), _Handler)
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        url = f"http://127.0.0.1:{self.server_port}"
        self.env = {
            "ANTHROPIC_BASE_URL": url,
            "OPENAI_BASE_URL": f"{url}/v1",
            "ANTHROPIC_API_KEY": KEY,
            "OPENAI_API_KEY": KEY,
        }

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def take_next_parts(self, request):
        self.requests.append(request)
        check_request(self.script, "the script has ended")
        step = self.script.pop(0)
        step = step(request) if callable(step) else step
        if isinstance(step, HttpError):
            raise step
        parts = [step] if isinstance(step, str | tuple | Stop) else step
        self.stop_reason = next((part.reason for part in parts if isinstance(part, Stop)), None)
        return [part for part in parts if not isinstance(part, Stop)]

    def handle_anthropic(self, request):
        check_request(
            request["max_tokens"] > 0 and request["messages"][0]["role"] == "user", "the first message is the user's"
        )
        _check_tools([(tool["name"], tool["input_schema"]) for tool in request.get("tools", []) if "name" in tool])
        has_toolset = {"type": "computer_toolset_20260801"} in request.get("tools", [])
        check_request(self.toolset or not has_toolset, "'m' does not support tool types: computer_toolset_20260801")
        awaited = []
        for index, message in enumerate(request["messages"]):
            blocks = message["content"]
            check_request(message["role"] in ("user", "assistant") and blocks, "messages must have a role and content")
            results = [block for block in blocks if block["type"] == "tool_result"]
            check_request(
                [(r["tool_use_id"], r.get("toolset_name")) for r in results] == awaited,
                "tool_use ids were found without tool_result blocks",
            )
            check_request(blocks[: len(results)] == results, "tool_result blocks must come first")
            for block in blocks + [inner for result in results for inner in result["content"]]:
                check_request(block["type"] != "text" or block["text"].strip(), "text content blocks must be non-empty")
                if block["type"] == "thinking":
                    check_request(
                        block["signature"] == _compute_signature(request, index),
                        "The block is bound to a different conversation",
                    )
                if block["type"] == "tool_use":
                    check_request(not has_toolset or block["name"] != "computer", "no tool is named computer")
                    check_request(has_toolset or "toolset_name" not in block, "the request declares no toolset")
            awaited = [(block["id"], block.get("toolset_name")) for block in blocks if block["type"] == "tool_use"]
        is_paused = message["role"] == "assistant" and self.stop_reason == "pause_turn"
        check_request(message["role"] == "user" or is_paused, "the conversation must end with a user message")
        check_request(count_images(request) <= 100, "Too much media")
        content = [
            {"type": "thinking", "thinking": "Hm.", "signature": _compute_signature(request, len(request["messages"]))}
        ] * (not is_paused)
        for n, part in enumerate(self.take_next_parts(request)):
            call = isinstance(part, tuple) and {
                "id": f"toolu_{len(self.requests)}_{n}",
                "name": part[0],
                "input": part[1],
            }
            if call and has_toolset and call["name"] == "computer":
                arguments = dict(call["input"])
                call |= {"toolset_name": "computer", "name": arguments.pop("action"), "input": arguments}
            content.append({"type": "tool_use"} | call if call else {"type": "text", "text": part})
        stop = "tool_use" if content[-1]["type"] == "tool_use" else "end_turn"
        stop = "refusal" if self.filtered else self.stop_reason or stop
        details = {"type": "refusal", "category": "cyber", "explanation": "Declined."} if stop == "refusal" else None
        usage = {"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 10}
        return {
            "type": "message",
            "id": "m",
            "role": "assistant",
            "content": content,
            "stop_reason": stop,
            "stop_details": details,
            "usage": usage,
        }

    def handle_responses(self, request):
        check_request(request.get("store") is False, "this mock stores no response")
        _check_tools([(tool["name"], tool["parameters"]) for tool in request.get("tools", [])])
        check_request(all(tool["strict"] is False for tool in request.get("tools", [])), "every property is required")
        awaited, item_ids = [], [item.get("id") for item in request["input"]]
        for item in request["input"]:
            if item.get("id") in self.reasoning_ids:
                check_request(
                    self.reasoning_ids[item["id"]] in item_ids, "provided without its required reasoning item"
                )
            if item.get("type") == "reasoning":
                check_request(item.get("encrypted_content") == item["id"][::-1], "Item not found, as store is false")
                check_request(item is not request["input"][-1], "reasoning was provided without its following item")
            elif item.get("type") == "function_call":
                awaited.append(item["call_id"])
            elif item.get("type") == "function_call_output":
                check_request(item["call_id"] in awaited, "No tool call found for function call output")
                awaited.remove(item["call_id"])
            elif item["role"] == "assistant":
                check_request(item.get("phase"), "an assistant message needs its phase")
        check_request(not awaited, "No tool output found for function call")
        parts = self.take_next_parts(request)
        reasoning_id = f"rs_{len(self.requests)}"
        output = [{"type": "reasoning", "id": reasoning_id, "summary": [], "encrypted_content": reasoning_id[::-1]}]
        for index, part in enumerate(parts):
            item = {"id": f"item_{len(self.requests)}_{index}", "status": "completed"}
            self.reasoning_ids[item["id"]] = reasoning_id
            if isinstance(part, tuple):
                arguments = part[1] if isinstance(part[1], str) else json.dumps(part[1])
                item |= {"type": "function_call", "call_id": f"c{item['id']}", "name": part[0], "arguments": arguments}
            else:
                content = [{"type": "output_text", "text": part, "annotations": []}]
                item |= {"type": "message", "role": "assistant", "phase": "final_answer", "content": content}
            output.append(item)
        reason = "content_filter" if self.filtered else self.stop_reason
        status = (
            {"status": "incomplete", "incomplete_details": {"reason": reason}} if reason else {"status": "completed"}
        )
        return {
            "id": "r",
            "object": "response",
            "output": output,
            "usage": {"input_tokens": 100, "output_tokens": 10},
        } | status

    def handle_openai(self, request):
        check_request(
            not (self.gemma and "tools" in request), "registry.ollama.ai/library/gemma3:4b does not support tools"
        )
        check_request(
            not (self.blind and count_images(request)), "image input is not supported - hint: provide the mmproj"
        )
        check_request(request.get("tools") != [], "[] is too short - 'tools'")
        _check_tools([(tool["function"]["name"], tool["function"]["parameters"]) for tool in request.get("tools", [])])
        messages, awaited = [m for m in request["messages"] if m["role"] != "system"], []
        if self.gemma:
            roles = [message["role"] for message in messages]
            check_request(
                roles == (["user", "assistant"] * len(roles))[: len(roles)], "Conversation roles must alternate"
            )
        for message in messages:
            if message["role"] == "tool":
                check_request(message["tool_call_id"] in awaited, "a tool message must answer a preceding tool_calls")
                check_request(
                    isinstance(message["content"], str), "Image URLs are only allowed for messages with role 'user'"
                )
                awaited.remove(message["tool_call_id"])
                continue
            check_request(not awaited, "tool_calls must be followed by tool messages responding to each tool_call_id")
            for call in message.get("tool_calls", []):
                check_request(
                    call.get("extra_content") == {"signature": call["id"]},
                    "Function call is missing a thought_signature",
                )
                json.loads(call["function"]["arguments"])
                awaited.append(call["id"])
        check_request(not awaited and count_images(request) <= 500, "unanswered calls, or too many images")
        parts = self.take_next_parts(request)
        message = {"role": "assistant", "content": " ".join(part for part in parts if isinstance(part, str)) or None}
        for n, (name, arguments) in enumerate(part for part in parts if isinstance(part, tuple)):
            id_ = f"call_{len(self.requests)}_{n}"
            function = {"name": name, "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments)}
            call = {"id": id_, "type": "function", "function": function, "extra_content": {"signature": id_}}
            message.setdefault("tool_calls", []).append(call)
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}
        choice |= {"finish_reason": "content_filter"} if self.filtered else {}
        return {"id": "c", "choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}


def count_images(request):
    return len(re.findall(r'"type": "(image|image_url|input_image)"', json.dumps(_get_messages(request))))


def extract_text(request, last=None):
    """All the text of the request's messages, or of the last few."""

    def walk(value):
        if isinstance(value, dict):
            return [text for key in ("content", "text", "output") for text in walk(value.get(key))]
        return [text for item in value for text in walk(item)] if isinstance(value, list) else [value] * bool(value)

    return "\n".join(walk(_get_messages(request)[-last if last else 0 :]))


def _get_messages(request):
    return request.get("messages") or request["input"]


def _compute_signature(request, index):
    prefix = [request.get("system"), request.get("tools"), request["messages"][:index]]
    return hashlib.sha256(json.dumps(prefix, sort_keys=True).encode()).hexdigest()


def _check_tools(tools):
    check_request(len({name for name, _ in tools}) == len(tools), "Tool names must be unique")
    for name, schema in tools:
        check_request(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name), f"bad tool name {name}")
        check_request(schema["type"] == "object" and not {"anyOf", "oneOf", "allOf"} & set(schema), "bad input_schema")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        key = self.headers["x-api-key"] or self.headers["Authorization"].removeprefix("Bearer ")
        try:
            check_request(key == KEY, f"Incorrect API key provided: {key}")
            check_request(len(body) < 32_000_000, "request_too_large")
            check_request(
                len(body) / 4 < (self.server.context or len(body)), "This model's maximum context length is less"
            )
            route = {
                "/v1/messages": self.server.handle_anthropic,
                "/v1/chat/completions": self.server.handle_openai,
                "/v1/responses": self.server.handle_responses,
            }[self.path]
            status, answer = 200, route(json.loads(body))
        except (InvalidRequestError, ValueError) as error:
            self.server.refusals.append(str(error))
            status, answer = 400, {"type": "error", "error": {"type": "invalid_request_error", "message": str(error)}}
        except HttpError as error:
            status, answer = error.status, {"type": "error", "error": {"type": "api_error", "message": error.message}}
        self.send_response(status)
        self.send_header("retry-after-ms", "1")
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *arguments):
        pass
