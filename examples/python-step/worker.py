"""An external step for mekiki, which labels a photo or video with its main colours.

Replace `colours` with your own model. The rest is the same for every step.
"""

import asyncio
import io
import os
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import TypedDict

import httpx
from PIL import Image
from temporalio import activity
from temporalio.client import Client
from temporalio.exceptions import ApplicationError
from temporalio.worker import Worker

HUES = ["red", "yellow", "green", "cyan", "blue", "magenta"]
HEARTBEAT_SECONDS = 4


class Task(TypedDict):
    """What Temporal carries. It has no pixels, and no result goes back through it."""

    path: str


class Frame(TypedDict):
    path: str


class Work(TypedDict):
    """What the API answers at the task's path."""

    frames: list[Frame]
    sound: str | None
    result: str


Fetch = Callable[[str], Awaitable[bytes]]
Model = Callable[[Work, Fetch], Awaitable[object]]


class Label(TypedDict):
    label: str
    score: float


def describe(frames: list[bytes]) -> list[Label]:
    """Any JSON will do. A list of labels can also be searched."""
    counts: Counter[str] = Counter()
    for jpeg in frames:
        pixels = Image.open(io.BytesIO(jpeg)).resize((32, 32)).convert("HSV").tobytes()
        for hue, saturation in zip(pixels[::3], pixels[1::3], strict=True):
            counts[HUES[round(hue / 256 * 6) % 6] if saturation > 50 else "grey"] += 1
    shares = [(colour, count / counts.total()) for colour, count in counts.most_common()]
    return [Label(label=colour, score=round(share, 3)) for colour, share in shares if share > 0.2]


async def colours(work: Work, fetch: Fetch) -> list[Label]:
    frames = [await fetch(frame["path"]) for frame in work["frames"]]
    # On a thread, so that heartbeats go on meanwhile.
    return await asyncio.to_thread(describe, frames)


async def send_heartbeats() -> None:
    while True:
        # Without a detail, mekiki cannot tell that this worker sends any.
        activity.heartbeat("working")
        await asyncio.sleep(HEARTBEAT_SECONDS)


class Step:
    def __init__(self, api: httpx.AsyncClient, model: Model) -> None:
        self.api = api
        self.model = model

    async def fetch(self, path: str) -> bytes:
        return (await self.api.get(path)).raise_for_status().content

    @activity.defn(name="analyze")
    async def analyze(self, task: Task) -> None:
        heartbeats = asyncio.create_task(send_heartbeats())
        try:
            work = (await self.api.get(task["path"])).raise_for_status().json()
            result = await self.model(work, self.fetch)
            (await self.api.put(work["result"], json=result)).raise_for_status()
        except httpx.HTTPStatusError as error:
            status = error.response.status_code
            # 410 means that the medium has this result, or no longer wants it.
            if status != httpx.codes.GONE:
                is_bad_result = status in (413, 422)
                raise ApplicationError(error.response.text, non_retryable=is_bad_result) from None
        finally:
            heartbeats.cancel()


async def serve(queue: str, model: Model) -> None:
    temporal = await Client.connect(
        os.environ.get("TEMPORAL_ADDRESS", "127.0.0.1:7233"),
        namespace=os.environ.get("TEMPORAL_NAMESPACE", "default"),
    )
    async with httpx.AsyncClient(
        base_url=os.environ.get("MEKIKI_SERVER", "http://127.0.0.1:7680"),
        headers={"Authorization": f"Bearer {os.environ['MEKIKI_STEP_KEY']}"},
        timeout=60,
    ) as api:
        worker = Worker(
            temporal,
            task_queue=os.environ.get("TASK_QUEUE", queue),
            activities=[Step(api, model).analyze],
            max_concurrent_activities=4,
        )
        await worker.run()


if __name__ == "__main__":
    asyncio.run(serve("colours", colours))
