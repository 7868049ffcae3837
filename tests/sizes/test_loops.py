"""Loops whose sizes change, once their compiles have been earned."""

import random
import re
from unittest.mock import Mock

import pytest
import torch
import transformers

import lazytensor as lt
from benchmarks.sizes import LENGTHS, make_model, trainer
from tests.front_ends import both, counts, lazy, on_device_only, place, with_long
from tests.targets.support import needs_gpu_compiler
from tests.torch_device.support import DEVICE, twin
from tools import tiers

pytestmark = pytest.mark.usefixtures("cold", "at_once")
SIZES = {"hidden_size": 24, "num_hidden_layers": 1, "num_attention_heads": 2, "vocab_size": 199}
SIZES |= {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
TOKENS = 20
# The kind of model, and the options of `generate`.
SEARCHES = {
    "greedy": ("llama", {}),
    "sampling": ("llama", {"do_sample": True, "top_k": 1, "top_p": 0.9, "repetition_penalty": 1.2}),
    "beams": ("llama", {"num_beams": 3}),
    "static cache": ("llama", {"cache_implementation": "static"}),
    "encoder and decoder": ("t5", {}),
}


def decoder(kind):
    torch.manual_seed(0)
    if kind == "t5":
        config = transformers.T5Config(**SIZES, d_kv=12, d_ff=40, decoder_start_token_id=0)
        config.num_decoder_layers = 1
        return transformers.T5ForConditionalGeneration(config).eval()
    config = transformers.LlamaConfig(**SIZES, intermediate_size=40, num_key_value_heads=1)
    return transformers.LlamaForCausalLM(config).eval()


def generate(model, length, **options):
    ids = (torch.arange(length)[None] * 7 + 3).to(model.device)
    options |= {"min_new_tokens": TOKENS, "max_new_tokens": TOKENS}
    return model.generate(ids, attention_mask=torch.ones_like(ids), **options).tolist()


def graph_of_a_token(model, **options):
    graphs = []

    def watch(ids, scores):
        if ids.shape[1] == TOKENS:
            graphs.append(lt.last_graph())
        return False

    generate(twin(model), 5, stopping_criteria=[watch], **options)
    return graphs[-1]


@pytest.mark.parametrize("name", with_long(["bert", "llama", "cnn"], "llama"))
@pytest.mark.slow
def test_training_on_new_lengths_settles_after_a_few_compiles(name):
    model = make_model(name, width=16, layers=1)
    ours, eager = trainer(model, DEVICE), trainer(model, "cpu")
    losses = list(map(ours, LENGTHS[:30]))
    slow = counts("interpreted", "fallbacks")
    losses += map(ours, LENGTHS[30:])
    assert losses == pytest.approx(list(map(eager, LENGTHS)), rel=1e-4)
    assert counts("compiles") <= 10 and counts("interpreted", "fallbacks") == slow
    assert not counts("exact_pieces")


@pytest.mark.parametrize("name", SEARCHES)
def test_a_token_is_one_execution_and_a_settled_loop_compiles_nothing(name):
    kind, options = SEARCHES[name]
    eager = decoder(kind)
    model = twin(eager)
    for length in 5, 11, 7:
        generate(model, length, **options)
    for length in 9, *[6] * (17 if name == "greedy" else 1):
        lt.metrics.reset()
        assert generate(model, length, **options) == generate(eager, length, **options)
        assert counts("compiles", "fallbacks", "exact_pieces") == (0, 0, 0), lt.explain()
        # Only the device can tell that the beams which reorder the cache are none of the -1s.
        least = TOKENS * (1 + (name == "beams"))
        assert TOKENS <= counts("bounded") <= counts("executions") <= least + 2, lt.explain()
        assert ("a check of the data" in lt.explain(None)) == (name in ("sampling", "beams"))


@pytest.mark.slow
def test_generate_streams_and_raises_as_eager_does():
    eager = transformers.GPT2LMHeadModel(transformers.GPT2Config(**SIZES, n_positions=20)).eval()
    with torch.no_grad():
        eager.transformer.wpe.weight[16] = torch.nan
    for options, error in ({"do_sample": True}, RuntimeError), ({}, IndexError):
        streamed = []
        for model in eager, twin(eager):
            with pytest.raises(error):
                generate(model, 5, streamer=(streamer := Mock()), **options)
            streamed.append(streamer.put.call_count)
        assert streamed[0] == streamed[1] > 10


def test_the_cache_is_updated_in_place():
    assert graph_of_a_token(decoder("llama")).hlo().count("may-alias") >= 2, (
        "the keys and the values"
    )


@both
def test_two_sizes_vary_at_once_and_explain_names_them(T):
    weight = place(T, T.ones(4, 4))
    lt.sync()
    for rows, length in (3, 20), (5, 33), (7, 27), (6, 30):
        x = lazy(T, [[[0.125] * 4] * length] * rows)
        found = ((x @ weight).exp().softmax(1).cumsum(1) * 2).amax(1).sum().item()
        assert found == pytest.approx(8 * rows)
    lines = re.findall(r"dimension (\d) of .* varies, from (\d+) to (\d+); its buck", lt.explain())
    assert sorted(lines) == [("0", "3", "7"), ("1", "20", "33")] and counts("bounded") == 2


@both
def test_the_setting_turns_it_off(T):
    with lt.configure(bound_sizes=False):
        for size in range(20, 26):
            assert (lazy(T, [0.0] * size).exp().sqrt().cumsum(0) * 2).amax().item() == 2 * size
    assert not counts("bounded")


@both
def test_what_a_mask_picks_stays_in_xla(T):
    source = random.Random(0)
    for _ in range(24):
        data = [source.uniform(-1, 1) for _ in range(200)]
        x = lazy(T, data).sin()
        lt.metrics.reset()
        found, expected = x[x > 0], (y := torch.tensor(data).sin())[y > 0]
        assert found.shape == expected.shape
        assert found.log().mean().item() == pytest.approx(expected.log().mean().item(), rel=1e-5)
        assert not counts("fallbacks")
    assert counts("bounded") and not counts("interpreted"), lt.explain()


@both
@pytest.mark.parametrize(
    ("index", "is_safe"),
    [
        (lambda x: x.topk(2)[1], True),
        (lambda x: x.sort()[1][1:], True),
        (lambda x: x.argmin().reshape(1), True),
        (lambda x: (x * 9).long() % 3, True),
        (lambda x: (x * 9).long() % 4, False),
        (lambda x: x.repeat(2).sort()[1], False),
        (lambda x: on_device_only((x * 9).long()).topk(2)[0], False),
    ],
)
def test_an_index_is_checked_unless_it_cannot_be_out_of_range(T, index, is_safe):
    x, total = lazy(T, [0.5, 0.9, 0.8]), lazy(T, 0.0)
    lt.sync()
    lt.metrics.reset()
    if is_safe:
        total += x.gather(0, index(x)).sum()
        assert counts("executions", "interpreted") == (0, 0) and total.item() > 0
    else:
        with pytest.raises(RuntimeError, match="out of"):
            total += x.gather(0, index(x)).sum()
        assert total.item() == 0


@needs_gpu_compiler
@pytest.mark.parametrize("name", ["llama", "bert", "cnn", *SEARCHES])
def test_the_bounded_graphs_compile_for_a_gpu(name):
    if name in SEARCHES:
        kind, options = SEARCHES[name]
        graph = graph_of_a_token(decoder(kind), **options)
    else:
        list(map(trainer(make_model(name, width=16, layers=1), DEVICE), LENGTHS[:4]))
        graph = lt.last_graph()
    report = graph.compile_for("h100")
    assert counts("bounded") and report.fits and not report.fallbacks, report


def test_convolutions_of_other_widths_at_one_line_are_not_padded_alike(cold):
    with tiers.recurring():
        for length in 9, 10, 11, 12:
            x = lt.ones(1, 2, length)
            for width in 3, 4, 5:
                x = lt.nn.functional.conv1d(x, lt.ones(width, x.shape[1], 1)).tanh().sin().exp() + 1
                assert x.sum().item() > 0
    assert counts("bounded", "exact_pieces") == (6, 0)
