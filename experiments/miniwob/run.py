"""MiniWoB++ through the real server, scored by its own rewards: with the scripted policy, or with a model."""

import argparse
import asyncio
import json
import sys
from pathlib import Path

from episodes import EpisodeServer
from mcp import Client, StdioServerParameters
from policy import POLICIES, PolicyError, ToolClient

from gui_agent import Agent, Limits, Toolbox, create_default_server_entry
from model_clients import Call, load_model

VIEWPORT = "320x280"  # the tasks are 160×210, and menus drop below that


async def run_model_episode(toolbox: Toolbox, report: dict, options: argparse.Namespace) -> list[str]:
    """Returns the conversation. `report` receives `reward` when the episode ends."""
    screen = (await toolbox.call_tool(Call("screenshot", {"image": "none"}))).text
    model = load_model(options.model, not options.text_only, options.reply_tokens)
    agent = Agent(
        model, toolbox, Limits(steps=options.steps), on_event=lambda event: "reward" in report and agent.cancel_run()
    )
    await agent.run(f"The page is open, and shows:\n{screen}\n\nTask: {report['sentence']}")
    return [message.text for message in agent.messages]


async def run_scripted_episode(mcp_client: Client, task: str, instruction: str) -> list[str]:
    """Returns the log of tool calls."""
    client = ToolClient(mcp_client)
    try:
        await POLICIES[task](client, instruction)
    except (PolicyError, LookupError, AttributeError, TypeError, ValueError) as error:  # an element is missing
        client.log.append(repr(error))
    except RuntimeError as error:
        client.log.append(repr(error.__cause__))  # StopIteration from `next`
    return client.log


async def run_episode(
    client: Toolbox | Client, episodes: EpisodeServer, task: str, seed: int, options: argparse.Namespace
) -> float:
    """Returns the reward. `client` is a Toolbox for a model, and an MCP client for the scripted policy."""
    url = episodes.build_url(task, seed, 3600 if options.model else None)
    if options.model:
        result_text = (await client.call_tool(Call("open", {"url": url}))).text
    else:
        result_text = (await client.call_tool("open", {"url": url})).content[0].text
    if (report := episodes.reports.get(url)) is None:
        raise SystemExit(f"{task} did not start: {result_text}")
    if options.model:
        log = await run_model_episode(client, report, options)
    else:
        log = await run_scripted_episode(client, task, report["sentence"])
    if options.verbose and report.get("reward", 0) <= 0:
        print(f"--- {task} {seed}: {report}", *log[-options.verbose :], sep="\n", file=sys.stderr)
    return report.get("reward", 0)


async def main(options: argparse.Namespace) -> dict[str, int]:
    flags = ["--headless", f"--sight={options.sight}", f"--viewport={VIEWPORT}", f"--tools={options.tools}"]
    entry, win_counts = create_default_server_entry(*flags), {}
    parameters = StdioServerParameters(command=entry.command, args=entry.args, env=entry.env)
    with EpisodeServer() as episodes:
        async with Toolbox({"clicksight": entry}) if options.model else Client(parameters) as client:
            for task in options.tasks or POLICIES:
                seeds = range(options.first_seed, options.first_seed + options.seeds)
                win_counts[task] = sum([await run_episode(client, episodes, task, seed, options) > 0 for seed in seeds])
                print(f"{task:24} {win_counts[task]} of {options.seeds}", flush=True)
    return win_counts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", help="with a model, any of the package's; by default those with a script")
    parser.add_argument("--model", help="such as openai:NAME; by default the scripted policy")
    parser.add_argument("--sight", choices=("auto", "pixels"), default="auto")
    parser.add_argument("--tools", choices=("default", "minimal"), default="default")
    parser.add_argument("--text-only", action="store_true")
    parser.add_argument("--steps", type=int, default=15, help="the model's replies in an episode")
    parser.add_argument("--reply-tokens", type=int)
    parser.add_argument("--first-seed", type=int, default=2000, help="those below 2000 have been used in development")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--verbose", type=int, default=0, metavar="N", help="show the last N calls of a lost episode")
    parser.add_argument("--save", action="store_true", help="keep the result in results.json")
    options = parser.parse_args()
    win_counts = asyncio.run(main(options))
    win_rate = sum(win_counts.values()) / (len(win_counts) * options.seeds)
    print(f"{win_rate:.1%} of {len(win_counts) * options.seeds} episodes")
    if options.save:
        path = Path(__file__).with_name("results.json")
        results = json.loads(path.read_text()) if path.exists() else {}
        name = f"{options.model or 'scripted'}, sight {options.sight}"
        results[name] = {
            "share": round(win_rate, 4),
            "first_seed": options.first_seed,
            "seeds": options.seeds,
            "won": win_counts,
        }
        path.write_text(json.dumps(results, indent=1) + "\n")
