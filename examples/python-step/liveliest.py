"""An external step for mekiki, which scores each second of a video by how loud it is."""

import asyncio
import io
import math
import wave
from array import array
from typing import TypedDict

from worker import Fetch, Work, serve

# A result holds 256 KiB at most, so a long video gives only its best.
MOST_SECONDS = 100


class Second(TypedDict):
    at: int
    score: float


def loudest_seconds(wav: bytes) -> list[Second]:
    seconds: list[Second] = []
    with wave.open(io.BytesIO(wav)) as sound:
        rate = sound.getframerate()
        while samples := array("h", sound.readframes(rate)):
            loudness = math.hypot(*samples) / math.sqrt(rate) / 32768
            seconds.append(Second(at=len(seconds), score=round(loudness, 3)))
    heard = [second for second in seconds if second["score"] > 0]
    return sorted(heard, key=lambda second: -second["score"])[:MOST_SECONDS]


async def liveliest(work: Work, fetch: Fetch) -> list[Second]:
    """With no seconds, as for a photo or a silent video, mekiki chooses by itself."""
    if work["sound"] is None:
        return []
    return await asyncio.to_thread(loudest_seconds, await fetch(work["sound"]))


if __name__ == "__main__":
    asyncio.run(serve("sound", liveliest))
