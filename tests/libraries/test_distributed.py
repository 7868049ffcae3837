"""`torch.distributed` with two processes on loopback."""

import pytest
import torch

from tests.distributed.support import small_batch, small_model, train_step
from tests.libraries import ranks
from tests.libraries.support import run_ranks, train_language_model

# Starting a job is slow, so one goes through them all, and rank 1 then leaves it.
SCENARIOS = "collectives_like_gloo bad_calls data_parallel unused_parameters fully_sharded"
SCENARIOS += " saved_in_the_background mixed_precision normalised_together trainer abandon"


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    return run_ranks(tmp_path_factory.mktemp("ranks"), *SCENARIOS.split())


@pytest.fixture(scope="module")
def alone():
    """The losses of one process on the CPU, and the norm of its last gradients."""
    model = small_model(torch)
    optimizer = torch.optim.AdamW(model.parameters(), lr=0.1)
    batches = (map(torch.tensor, small_batch(step)) for step in range(ranks.STEPS))
    losses = [train_step(torch, model, optimizer, *batch).item() for batch in batches]
    norm = torch.nn.utils.clip_grad_norm_(model.parameters(), 1).item()
    return pytest.approx(losses, abs=1e-5), pytest.approx(norm, abs=1e-5)


def test_a_tensor_from_before_the_join_lasts(job):
    assert [rank["early"] for rank in job] == [6, 6]


def test_collectives_give_what_gloo_gives(job):
    for rank in job:
        expected, on_device, on_cpu = rank["collectives_like_gloo"]
        assert on_device == expected and on_cpu == expected


def test_bad_calls_name_their_cause_and_the_job_goes_on(job):
    for rank in job:
        (sizes, output, count, floats, index), afterwards = rank["bad_calls"]
        assert "rank 0 calls all_reduce (sum) of 11 float32 values at " in sizes
        assert "rank 1 calls all_reduce (sum) of 12 float32 values at " in sizes
        assert "4 elements" in output and "each of 2 ranks" in count and "integers" in floats
        assert "invalid device lazytensor:2" in index and afterwards == 1


def test_data_parallel_trains_like_one_process_though_one_rank_reads(job, alone):
    for rank in job:
        losses, counters = rank["data_parallel"]
        assert losses == alone[0] and rank["unused_parameters"] == alone[0]
        assert not {"compiles", "interpreted", "fallbacks"} & counters.keys()
    # Forward and backward, the update, and the loss: the buckets do not cut the backward pass.
    assert counters["collectives"] > 2 and counters["executions"] <= 3


def test_fully_shard_trains_like_one_process_across_a_checkpoint(job, alone):
    for rank in job:
        assert rank["fully_sharded"] == [*alone, ["lazytensor", 8, 8], 0]
        assert rank["mixed_precision"] == pytest.approx(alone[0].expected[:2], abs=0.05)


def test_async_save_keeps_the_state_of_its_call_while_training_goes_on(job, alone):
    for rank in job:
        losses, saved, loaded, devices = rank["saved_in_the_background"]
        assert losses == pytest.approx(alone[0].expected[1:3], abs=1e-5)
        assert loaded == saved and devices == ["lazytensor"]


def test_sync_batch_norm_is_a_batch_norm_over_both_ranks(job):
    expected = ranks.normalised_together(None, "cpu")
    assert job[1]["normalised_together"] == pytest.approx(expected, rel=1e-4, abs=1e-4)


def test_a_trainer_joins_the_job(job, tmp_path):
    expected = train_language_model("cpu", tmp_path)[1]
    assert job[0]["trainer"] == pytest.approx(expected, abs=1e-3)


def test_a_rank_that_leaves_ends_the_other_with_an_error(job):
    assert job[0].status and job[1].status
    assert "all_reduce (avg) of 1 float32 values: the script has ended on rank 1" in job[0].errors
