"""Fetches keys through the SDK until its input ends, then prints how many. Any failure is fatal."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import latte

CONNECTIONS = 6
MOST_ROUNDS = 200_000
done = threading.Event()


def fetch(batch):
    client, keys = latte.Client(timeout=120, store_keys=False), 0
    for _ in range(MOST_ROUNDS):
        if done.is_set():
            return keys
        results = client.extract_batch([latte.KeyRequest()] * 20) if batch else [client.extract()]
        assert not any(isinstance(result, latte.LatteError) for result in results), results
        keys += len(results)
    raise AssertionError("the load ended before the restarts did")


with ThreadPoolExecutor(CONNECTIONS) as pool:
    counts = pool.map(fetch, [number == 0 for number in range(CONNECTIONS)])
    sys.stdin.read()
    done.set()
    print(sum(counts))
