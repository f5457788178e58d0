"""Prints what sentence-transformers makes of texts.json with one model, as JSON lines.

pip install sentence-transformers
python golden.py OWNER/NAME > golden/OWNER/NAME.jsonl
"""

# mypy: disable-error-code="import-not-found, import-untyped"

import base64
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from sentence_transformers import CrossEncoder, SentenceTransformer
from transformers import AutoConfig, AutoModelForTokenClassification, AutoTokenizer

LIMIT = 96
Case = dict[str, Any]


def tokens(tokenizer: Any, text: str) -> Case:
    """Offsets are in bytes here, and in characters in Python."""
    encoded = tokenizer(text, truncation=True, max_length=LIMIT, return_offsets_mapping=True)
    spans = [[len(text[:i].encode()) for i in s] for s in encoded["offset_mapping"]]
    return {"ids": encoded["input_ids"], "spans": spans}


def embeddings(repo: str, texts: list[str]) -> Iterator[Case]:
    model = SentenceTransformer(repo)
    model.max_seq_length = LIMIT
    keep_special_text(model.tokenizer)
    for text in texts:
        vector = model.encode(text, normalize_embeddings=True).astype("<f4")
        packed = base64.b64encode(vector.tobytes()).decode()
        yield {"text": text, **tokens(model.tokenizer, text), "vector": packed}


def scores(repo: str, texts: list[str]) -> Iterator[Case]:
    model = CrossEncoder(repo, max_length=LIMIT)
    keep_special_text(model.tokenizer)
    for i, text in enumerate(texts):
        for passage in (texts[(i + 1) % len(texts)], texts[-1]):
            score = float(model.predict([(text, passage)])[0])
            yield {"text": text, "passage": passage, "score": score}


def labels(repo: str, texts: list[str]) -> Iterator[Case]:
    model = AutoModelForTokenClassification.from_pretrained(repo)
    tokenizer = AutoTokenizer.from_pretrained(repo)
    keep_special_text(tokenizer)
    for text in texts:
        case = tokens(tokenizer, text)
        best = model(torch.tensor([case["ids"]])).logits[0, 1:-1].softmax(-1).max(-1)
        names = [model.config.id2label[i] for i in best.indices.tolist()]
        odds = [round(p, 5) for p in best.values.tolist()]
        yield {"text": text, **case, "labels": names, "probabilities": odds}


def keep_special_text(tokenizer: Any) -> None:
    """Makes "[SEP]" in a text three ordinary tokens, as Lore has it."""
    tokenizer.split_special_tokens = True
    tokenizer.backend_tokenizer.encode_special_tokens = True


def main(repo: str) -> None:
    texts = json.loads(Path(__file__).with_name("texts.json").read_bytes())
    cases = {
        "BertModel": embeddings,
        "BertForSequenceClassification": scores,
        "BertForTokenClassification": labels,
    }[AutoConfig.from_pretrained(repo).architectures[0]]
    for case in cases(repo, texts):
        print(json.dumps(case, separators=(",", ":")))


if __name__ == "__main__":
    main(sys.argv[1])
