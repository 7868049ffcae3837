"""Real Ctrl-C signals at random moments of a training loop."""

import pytest

from tests.front_ends import run_source

# Every step adds exactly 1 to each parameter, so a torn step shows as a difference among them.
LOOP = """
    import os, random, signal, sys, time, warnings
    import torch, lazytensor as lt, lazytensor.torch
    warnings.simplefilter("ignore")
    kind, tries = os.environ["KIND"], int(os.environ["TRIES"])
    T, where = (torch, {"device": "lazytensor"}) if kind == "device" else (lt, {})
    parameters = [T.zeros(2, requires_grad=True, **where) for _ in range(4)]
    optimizer = T.optim.Adam(parameters, lr=1, betas=(0.0, 0.0), eps=0)
    index = T.tensor([0, 1], **where)

    def step():
        optimizer.zero_grad()
        with T.no_grad():
            one = -T.ones(2, **where)
        sum((p[index] * one).sum() for p in parameters).backward()
        optimizer.step()

    step = lt.compile(step) if kind == "replayed" else step
    for _ in range(5):
        start = time.perf_counter()
        step()
        period = time.perf_counter() - start
    signal.signal(signal.SIGINT, signal.default_int_handler)
    step()
    # The timer's signal gets the handler that Ctrl-C has.
    signal.signal(signal.SIGALRM, signal.getsignal(signal.SIGINT))
    rng = random.Random(0)
    for attempt in range(tries):
        try:
            signal.setitimer(signal.ITIMER_REAL, rng.uniform(1e-5, 2 * period))
            for _ in range(2000):
                step()
            sys.exit(f"try {attempt}: the interrupt was lost")
        except KeyboardInterrupt:
            pass
        counts = [optimizer.state[p]["step"].item() for p in parameters]
        values = {*counts, *(x for p in parameters for x in p.tolist())}
        assert len(values) == 1 and T.is_grad_enabled(), (attempt, values, T.is_grad_enabled())
    print(attempt + 1)
"""


@pytest.mark.parametrize("tries", [200, pytest.param(2000, marks=pytest.mark.long)])
@pytest.mark.parametrize("kind", ["plain", "replayed", "device"])
def test_an_interrupt_tears_nothing(kind, tries):
    assert run_source(LOOP, KIND=kind, TRIES=str(tries)).stdout == f"{tries}\n"


def test_a_second_interrupt_is_not_held_back_and_a_users_handler_stays():
    source = """
        import signal, time, lazytensor as lt
        signal.signal(signal.SIGINT, signal.default_int_handler)
        weight = lt.ones(1, requires_grad=True)

        def stuck(grad):
            signal.raise_signal(signal.SIGINT)
            print("held")
            signal.raise_signal(signal.SIGINT)
            print("held again")

        with weight.register_hook(stuck):
            try:
                (weight * 2).backward()
            except KeyboardInterrupt:
                print("stopped", lt.is_grad_enabled())
        try:
            signal.raise_signal(signal.SIGINT)
            time.sleep(1e6)
        except KeyboardInterrupt:
            print("woken")
        signal.signal(signal.SIGINT, print)
        (weight * 2).backward()
        print(signal.getsignal(signal.SIGINT) is print)
    """
    assert run_source(source).stdout == "held\nstopped True\nwoken\nTrue\n"


def test_an_interrupt_that_is_held_back_leaves_profilers_and_debuggers_alone():
    source = """
        import cProfile, signal, sys, time, lazytensor as lt
        signal.signal(signal.SIGINT, signal.default_int_handler)
        weight, held = lt.ones(1, requires_grad=True), []
        weight.register_hook(lambda _: held.append(signal.raise_signal(signal.SIGINT)))

        def interrupt():
            hooks = sys.getprofile(), sys.gettrace()
            try:
                (weight * 2).backward()
                time.sleep(60)
            except KeyboardInterrupt:
                print(len(held), (sys.getprofile(), sys.gettrace()) == hooks)

        interrupt()
        with cProfile.Profile():
            interrupt()
        sys.setprofile(lambda *event: None)
        interrupt()
        sys.settrace(lambda *event: None)
        interrupt()
    """
    assert run_source(source).stdout == "1 True\n2 True\n3 True\n4 True\n"
