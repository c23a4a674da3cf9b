"""Runs a deadpan command, and then prints how much of its time went elsewhere than the networks."""

import json
import sys
import time

from deadpan.backends.onnx import OnnxBackend
from deadpan.cli.main import main

calls: list[tuple[float, float]] = []  # the process's clock at each call, and the call's own time
judge = OnnxBackend._judge


def timed(*arguments):
    clock, started = time.process_time(), time.thread_time()
    outputs = judge(*arguments)
    calls.append((clock, time.thread_time() - started))
    return outputs


if __name__ == "__main__":
    OnnxBackend._judge = timed
    main(sys.argv[1:])
    clocks, own = zip(*calls, strict=True)
    print(json.dumps({"beside_networks": 1 - sum(own) / (time.process_time() - min(clocks))}))
