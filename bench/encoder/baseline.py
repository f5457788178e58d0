"""Embeds texts with ONNX Runtime on one thread, for the benchmark beside this file.

It prints its version. Then, for each line of input, a JSON string, it prints the vector
and the CPU time that tokenizing, the model and pooling took.
"""

# mypy: disable-error-code="import-not-found, import-untyped"

import json
import sys
import time

import numpy as np
import onnxruntime
from tokenizers import Tokenizer


def main(model_path: str, tokenizer_path: str) -> None:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(model_path, options, providers=["CPUExecutionProvider"])
    tokenizer = Tokenizer.from_file(tokenizer_path)
    tokenizer.no_padding()
    tokenizer.enable_truncation(512)
    print(json.dumps(onnxruntime.__version__), flush=True)

    for line in sys.stdin:
        text = json.loads(line)
        start = time.thread_time_ns()
        ids = np.array([tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        vector = session.run(None, inputs)[0][0].mean(axis=0)
        vector /= np.linalg.norm(vector)
        spent = time.thread_time_ns() - start
        print(json.dumps({"cpu": spent, "vector": vector.tolist()}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
