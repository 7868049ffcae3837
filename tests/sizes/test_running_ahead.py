"""`generate` records a token while the one before it is computed, and nobody can tell."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import transformers

import lazytensor as lt
from lazytensor.lowering import meshes
from lazytensor.runtime.context import local
from tests.front_ends import counts, with_long
from tests.sizes.test_loops import SEARCHES, SIZES, decoder
from tests.torch_device.support import twin

pytestmark = pytest.mark.usefixtures("cold")
PROMPTS = torch.tensor([[3, 10, 17, 24, 31], [5, 8, 11, 14, 17]])
POSITIONS = 20


@pytest.fixture(autouse=True)
def no_mesh(monkeypatch):
    """A mesh that an earlier test has made would turn running ahead off."""
    monkeypatch.setattr(meshes, "known", {})


class Streamer:
    def __init__(self):
        self.found = []

    def put(self, tokens):
        self.found.append(tokens.numpy().tolist())

    def end(self):
        self.found.append("end")


def generate(model, rows=2, **options):
    ids, options = PROMPTS[:rows].to(model.device), {"max_new_tokens": 30} | options
    return model.generate(ids, attention_mask=torch.ones_like(ids), **options)


def ending_after(tokens):
    """Options under which any token ends the text, once there are so many."""
    forbidden = {"min_new_tokens": tokens - 1, "eos_token_id": list(range(100, 199))}
    return forbidden | {"sequence_bias": [[[150], 9.0]]}


def graphs():
    return sum(counts("executions", "interpreted"))


def short_sighted():
    torch.manual_seed(0)
    config = transformers.GPT2Config(**SIZES, n_positions=POSITIONS)
    return transformers.GPT2LMHeadModel(config).eval()


@pytest.mark.parametrize(
    "name", with_long([x for x in SEARCHES if x != "beams"], "encoder and decoder")
)
def test_the_token_too_many_is_neither_returned_nor_streamed(name):
    kind, options = SEARCHES[name]
    eager = decoder(kind)
    model = twin(eager)
    for tokens in 14, 1, 9, 29, 30:
        ours, theirs = Streamer(), Streamer()
        lt.metrics.reset()
        found = generate(model, streamer=ours, **options, **ending_after(tokens))
        expected = generate(eager, streamer=theirs, **options, **ending_after(tokens))
        assert found.tolist() == expected.tolist() and found.stride() == expected.stride()
        assert ours.found == theirs.found and len(ours.found) == tokens + 2
        assert local.state.late_checks is None


def test_only_a_long_answer_costs_a_token_too_many():
    model, costs = twin(decoder("llama")), []
    for tokens in 12, 7, 8, 9, 10:
        lt.metrics.reset()
        generate(model, **ending_after(tokens)).tolist()
        costs.append(graphs() - tokens)
    assert [each - costs[1] for each in costs[1:]] == [0, 0, 1, 1]


def test_the_token_too_many_needs_no_compile():
    model = twin(short_sighted())
    options = ending_after(12) | {"max_new_tokens": 12}
    generate(model, **options)
    lt.metrics.reset()
    assert generate(model, **options | {"max_new_tokens": 14}).shape == (2, 17)
    assert counts("executions", "compiles") == (13, 0), lt.explain()


def test_sampling_in_a_thread_takes_one_execution_for_a_streamed_token():
    model, options = twin(decoder("llama")), {"do_sample": True, "min_new_tokens": 30}
    lt.sync()
    with ThreadPoolExecutor(1) as pool:
        for _ in range(2):
            lt.metrics.reset()
            found = pool.submit(generate, model, streamer=Streamer(), **options).result()
    assert found.shape == (2, 35) and 30 <= graphs() <= 32, lt.explain()


@pytest.mark.parametrize("watcher", ["processor", "criterion", "prefix", "hook", "global hook"])
def test_the_users_own_code_is_called_as_often_as_in_eager(watcher):
    def calls(model):
        seen, options, handle = [], ending_after(12), None
        if watcher == "processor":
            options["logits_processor"] = [lambda ids, scores: seen.append(1) or scores]
        elif watcher == "criterion":
            options["stopping_criteria"] = [lambda ids, scores: seen.append(1) or False]
        elif watcher == "prefix":
            options["prefix_allowed_tokens_fn"] = lambda row, ids: seen.append(1) or [3, 150]
        elif watcher == "hook":
            handle = model.lm_head.register_forward_hook(lambda *_: seen.append(1))
        else:
            handle = torch.nn.modules.module.register_module_forward_hook(lambda *_: seen.append(1))
        try:
            generate(model, **options)
        finally:
            if handle:
                handle.remove()
        return len(seen)

    eager = decoder("llama")
    assert calls(twin(eager)) == calls(eager) >= 12


def test_a_cache_that_outlives_the_call_has_no_token_too_many():
    model = twin(decoder("llama"))
    result = generate(model, return_dict_in_generate=True, output_scores=True, **ending_after(12))
    assert len(result.scores) == 12 and result.cache.get_seq_length() == 16
    generate(model, cache=(cache := transformers.DynamicCache()), **ending_after(12))
    assert cache.get_seq_length() == 16


def test_a_position_past_the_table_raises_only_if_eager_would_reach_it():
    eager = short_sighted()
    model, last = twin(eager), POSITIONS - PROMPTS.shape[1] + 1
    with pytest.raises(IndexError):
        generate(eager, **ending_after(last + 1))
    with pytest.raises(IndexError) as kept:
        generate(model, **ending_after(last + 1))
    lt.sync(wait=True)
    assert "embedding" in str(kept.value) and local.state.late_checks is None
    expected = generate(eager, **ending_after(last)).tolist()
    assert generate(model, **ending_after(last)).tolist() == expected


@pytest.mark.parametrize("position", [6, 16, 18])
def test_probabilities_that_turn_nan_raise_from_generate_before_their_token_is_streamed(position):
    eager = short_sighted()
    with torch.no_grad():
        eager.transformer.wpe.weight[position] = torch.nan
    streamed = []
    for model in eager, twin(eager):
        options = {"do_sample": True, "min_new_tokens": 15, "max_new_tokens": 15}
        with pytest.raises(RuntimeError, match="probability tensor"):
            generate(model, streamer=(streamer := Streamer()), **options)
        streamed.append(len(streamer.found))
    lt.sync(wait=True)
    assert streamed[0] == streamed[1]


def test_an_error_in_the_token_too_many_is_not_raised():
    eager = short_sighted()
    with torch.no_grad():
        eager.transformer.wpe.weight[16] = torch.nan
    options = {"do_sample": True, "top_k": 1} | ending_after(12)
    assert generate(twin(eager), **options).tolist() == generate(eager, **options).tolist()
    lt.sync(wait=True)
