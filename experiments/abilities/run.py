"""Which abilities a model has: following instructions, choosing among more and more tools, and planning."""

import argparse
import asyncio
import csv
import json
import random
import re
import sys
from pathlib import Path

from world import CHAIN, compute_id

from gui_agent import Agent, Limits, Toolbox
from gui_agent.servers.config import ServerEntry
from model_clients import Model, Tool, User, load_model

HERE = Path(__file__).parent
INSTRUCTIONS = {
    "Reply with only the word READY.": r"READY\.?",
    "Write the word harbour in capital letters, and nothing else.": r"HARBOUR\.?",
    "Is ice cold? Answer with only yes or no.": r"(?i)yes\.?",
    "What is 6 times 7? Answer with digits only.": r"42\.?",
    "Name three fruits, parted by commas, with no other words.": r"[A-Za-z ]{3,12}(, ?[A-Za-z ]{3,12}){2}\.?",
    "Describe rain in exactly four words.": r"\S+( \S+){3}",
    'Give only a JSON object, with the key "ok" set to true.': r'(```json\s*)?\{\s*"ok":\s*true\s*\}(\s*```)?',
    "Say something about cats, in lower case only.": r"[^A-Z]*cat[^A-Z]*",
    "Greet me, and end your reply with the word OVER": r"(?s).+\bOVER\.?",
    "Name a colour, inside double square brackets.": r"\[\[[A-Za-z ]+\]\]",
    "Count from 1 to 4, one number on each line, with nothing else.": r"1\s+2\s+3\s+4",
    "只用一個中文字回答：天空是什麼顏色？": r"[藍蓝]。?",
}


async def measure_instruction_following(model: Model) -> list[bool]:
    replies = [(await model.reply("", [User(instruction)])).text.strip() for instruction in INSTRUCTIONS]
    return [bool(re.fullmatch(rule, reply)) for rule, reply in zip(INSTRUCTIONS.values(), replies, strict=True)]


async def measure_tool_selection(model: Model, count: int, trials: int) -> list[bool]:
    """Uses the same requests at every `count`. A trial passes if the first call has the expected tool and argument."""
    rows = list(csv.DictReader((HERE / "tools.csv").read_text(encoding="utf-8").splitlines()))
    rng, outcomes = random.Random(0), []
    for expected in rng.sample(rows, min(trials, len(rows))):
        offered = [expected, *rng.sample([row for row in rows if row is not expected], count - 1)]
        rng.shuffle(offered)
        tools = [
            Tool(
                row["name"], row["description"], {"type": "object", "properties": {row["argument"]: {"type": "string"}}}
            )
            for row in offered
        ]
        calls = (await model.reply("Use the tool that fits the request.", [User(expected["request"])], tools)).calls
        value = str(calls[0].arguments.get(expected["argument"])) if calls and calls[0].name == expected["name"] else ""
        outcomes.append(expected["value"].lower() in value.lower())
    return outcomes


async def measure_planning(model: Model, toolbox: Toolbox, depth: int, trials: int) -> list[bool]:
    outcomes = []
    for trial in range(trials):
        answer = customer = f"C{1000 + 37 * trial}"
        for _, kind in CHAIN[:depth]:
            answer = compute_id(kind, answer)
        agent = Agent(model, toolbox, Limits(steps=depth + 3))
        run_result = await agent.run(f"What is the id of the {CHAIN[depth - 1][1]} for customer {customer}?")
        outcomes.append(run_result.reason == "done" and answer in run_result.text)
    return outcomes


async def main(options: argparse.Namespace) -> dict[str, list[bool]]:
    model = load_model(options.model, max_tokens=options.reply_tokens)
    scores = {"following instructions": await measure_instruction_following(model)}
    for count in (3, 5, 10, 20, 40):
        scores[f"choosing among {count} tools"] = await measure_tool_selection(model, count, options.trials)
    world = ServerEntry(command=sys.executable, args=[str(HERE / "world.py")])
    async with Toolbox({"world": world}, yes=True) as toolbox:
        for depth in range(1, len(CHAIN) + 1):
            scores[f"planning, depth {depth}"] = await measure_planning(
                model, toolbox, depth, max(1, options.trials // 4)
            )
    return scores


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True, help="such as openai:NAME")
    parser.add_argument(
        "--trials", type=int, default=40, help="at each count of tools; a quarter as many at each depth"
    )
    parser.add_argument("--reply-tokens", type=int)
    parser.add_argument("--save", action="store_true", help="keep the result in results.json")
    options = parser.parse_args()
    result = {name: f"{sum(outcomes)} of {len(outcomes)}" for name, outcomes in asyncio.run(main(options)).items()}
    print(*(f"{name:28} {score}" for name, score in result.items()), sep="\n")
    if options.save:
        path = HERE / "results.json"
        results = json.loads(path.read_text()) if path.exists() else {}
        path.write_text(json.dumps(results | {options.model: result}, indent=1) + "\n")
