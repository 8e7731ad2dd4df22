"""Keeps a conversation within a model's context and its provider's limits on images.

Truncation is rare and large, because each edit invalidates the provider's prompt cache and signed reasoning.
"""

from dataclasses import replace

from model_clients import Message, Outcome, Reply, User

_MAX_IMAGES, _RETAINED_IMAGES = 8, 2
_MAX_IMAGE_BYTES = 12_000_000  # in base64, this is under the 20 MB of the strictest provider
_IMAGE_TOKENS = 1600
_OLD_RESULT_TOKENS = 100
_TRUNCATION_NOTICE = User("(Earlier steps were removed to save room. Look again if you need to.)")


def estimate_tokens(text: str) -> int:
    """Overestimates most text: element lists and Chinese take about one token per three bytes."""
    return len(text.encode(errors="replace")) // 3 + 4


def truncate_history(messages: list[Message], budget: int) -> list[Message]:
    """Fits `messages` into `budget` tokens. Truncates old steps first, then user messages, then the last step."""
    images = [image for m in messages if not isinstance(m, Reply) for image in m.pictures]
    if (
        len(images) <= _MAX_IMAGES
        and sum(len(p.data) for p in images) <= _MAX_IMAGE_BYTES
        and _count_tokens(messages) <= budget
    ):
        return messages
    retained = _keep_last_images(messages, min(_RETAINED_IMAGES, budget // (2 * _IMAGE_TOKENS)))
    last_reply_index = max((index for index, message in enumerate(retained) if isinstance(message, Reply)), default=0)
    old, new, target_tokens = retained[:last_reply_index], retained[last_reply_index:], budget * 2 // 3
    for index, message in enumerate(old):
        if isinstance(message, Outcome) and _count_tokens(old + new) > target_tokens:
            old[index] = _truncate_outcome(message, _OLD_RESULT_TOKENS)
    if _count_tokens(old + new) > target_tokens:
        old = _drop_oldest_steps(old, target_tokens - _count_tokens(new))
    if _count_tokens(old + new) > budget:
        results = [message for message in new if isinstance(message, Outcome)]
        result_budget = (
            budget - _count_tokens(old + new) + sum(estimate_tokens(result.text) for result in results)
        ) // max(1, len(results))
        new = [
            _truncate_outcome(m, max(_OLD_RESULT_TOKENS, result_budget)) if isinstance(m, Outcome) else m for m in new
        ]
    return mark_replies_stale(old + new)


def mark_replies_stale(messages: list[Message]) -> list[Message]:
    return [replace(message, stale=True) if isinstance(message, Reply) else message for message in messages]


def _count_tokens(messages: list[Message]) -> int:
    return sum(
        estimate_tokens(m.text)
        + (estimate_tokens(str(m.calls)) if isinstance(m, Reply) else _IMAGE_TOKENS * len(m.pictures))
        for m in messages
    )


def _keep_last_images(messages: list[Message], count: int) -> list[Message]:
    retained = []
    for message in reversed(messages):
        if not isinstance(message, Reply):
            message = replace(message, pictures=message.pictures[-count:] if count else ())
            count -= len(message.pictures)
        retained.append(message)
    return retained[::-1]


def _drop_oldest_steps(messages: list[Message], budget: int) -> list[Message]:
    """Drops whole steps, so that no call loses its result, and then old user messages, but never the latest one."""
    user_messages: list[Message] = []
    remaining = [message for message in messages if message != _TRUNCATION_NOTICE]
    while remaining and (
        _count_tokens([*user_messages, _TRUNCATION_NOTICE, *remaining]) > budget or isinstance(remaining[0], Outcome)
    ):
        if isinstance(message := remaining.pop(0), User):
            user_messages.append(message)
    while len(user_messages) > 1 and _count_tokens([*user_messages, _TRUNCATION_NOTICE, *remaining]) > budget:
        del user_messages[1 if len(user_messages) > 2 else 0]
    return [*user_messages, _TRUNCATION_NOTICE, *remaining]


def _truncate_outcome(outcome: Outcome, max_tokens: int) -> Outcome:
    if estimate_tokens(outcome.text) <= max_tokens:
        return outcome
    prefix = outcome.text.encode(errors="replace")[: 3 * (max_tokens - 16)].decode(errors="ignore")
    return replace(outcome, text=f"{prefix}\n(The rest was cut to save room.)")
